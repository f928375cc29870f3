SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.procrastinate_job_event_type AS ENUM (
    'deferred',
    'started',
    'deferred_for_retry',
    'failed',
    'succeeded',
    'cancelled',
    'abort_requested',
    'aborted',
    'scheduled',
    'retried'
);
CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);
CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);
CREATE FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status = 'todo'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        IF abort THEN
            UPDATE procrastinate_jobs
            SET abort_requested = true,
                status = CASE status
                    WHEN 'todo' THEN 'cancelled'::procrastinate_job_status ELSE status
                END
            WHERE id = job_id AND status IN ('todo', 'doing')
            RETURNING id INTO _job_id;
        ELSE
            UPDATE procrastinate_jobs
            SET status = 'cancelled'::procrastinate_job_status
            WHERE id = job_id AND status = 'todo'
            RETURNING id INTO _job_id;
        END IF;
    END IF;
    RETURN _job_id;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    job_ids bigint[];
BEGIN
    WITH inserted_jobs AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
        SELECT (job).queue_name,
               (job).task_name,
               (job).priority,
               (job).lock,
               (job).queueing_lock,
               (job).args,
               (job).scheduled_at
        FROM unnest(jobs) AS job
        RETURNING id
    )
    SELECT array_agg(id) FROM inserted_jobs INTO job_ids;
    RETURN job_ids;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
	_job_id bigint;
	_defer_id bigint;
BEGIN
    INSERT
        INTO procrastinate_periodic_defers (task_name, periodic_id, defer_timestamp)
        VALUES (_task_name, _periodic_id, _defer_timestamp)
        ON CONFLICT DO NOTHING
        RETURNING id into _defer_id;
    IF _defer_id IS NULL THEN
        RETURN NULL;
    END IF;
    UPDATE procrastinate_periodic_defers
        SET job_id = (
            SELECT COALESCE((
                SELECT unnest(procrastinate_defer_jobs_v1(
                    ARRAY[
                        ROW(
                            _queue_name,
                            _task_name,
                            _priority,
                            _lock,
                            _queueing_lock,
                            _args,
                            NULL::timestamptz
                        )
                    ]::procrastinate_job_to_defer_v1[]
                ))
            ), NULL)
        )
        WHERE id = _defer_id
        RETURNING job_id INTO _job_id;
    DELETE
        FROM procrastinate_periodic_defers
        USING (
            SELECT id
            FROM procrastinate_periodic_defers
            WHERE procrastinate_periodic_defers.task_name = _task_name
            AND procrastinate_periodic_defers.periodic_id = _periodic_id
            AND procrastinate_periodic_defers.defer_timestamp < _defer_timestamp
            ORDER BY id
            FOR UPDATE
        ) to_delete
        WHERE procrastinate_periodic_defers.id = to_delete.id;
    RETURN _job_id;
END;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.procrastinate_jobs (
    id bigint NOT NULL,
    queue_name character varying(128) NOT NULL,
    task_name character varying(128) NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    lock text,
    queueing_lock text,
    args jsonb DEFAULT '{}'::jsonb NOT NULL,
    status public.procrastinate_job_status DEFAULT 'todo'::public.procrastinate_job_status NOT NULL,
    scheduled_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    abort_requested boolean DEFAULT false NOT NULL,
    worker_id bigint,
    CONSTRAINT check_not_todo_abort_requested CHECK ((NOT ((status = 'todo'::public.procrastinate_job_status) AND (abort_requested = true))))
);
COMMENT ON TABLE public.procrastinate_jobs IS '03.04.00_50_post_add_retry_failed_job_procedure.sql';
CREATE FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) RETURNS public.procrastinate_jobs
    LANGUAGE plpgsql
    AS $$
DECLARE
	found_jobs procrastinate_jobs;
BEGIN
    WITH candidate AS (
        SELECT jobs.*
            FROM procrastinate_jobs AS jobs
            WHERE
                -- reject the job if its lock has earlier or higher priority jobs
                NOT EXISTS (
                    SELECT 1
                        FROM procrastinate_jobs AS other_jobs
                        WHERE
                            jobs.lock IS NOT NULL
                            AND other_jobs.lock = jobs.lock
                            AND (
                                -- job with same lock is already running
                                other_jobs.status = 'doing'
                                OR
                                -- job with same lock is waiting and has higher priority (or same priority but was queued first)
                                (
                                    other_jobs.status = 'todo'
                                    AND (
                                        other_jobs.priority > jobs.priority
                                        OR (
                                        other_jobs.priority = jobs.priority
                                        AND other_jobs.id < jobs.id
                                        )
                                    )
                                )
                            )
                )
                AND jobs.status = 'todo'
                AND (target_queue_names IS NULL OR jobs.queue_name = ANY( target_queue_names ))
                AND (jobs.scheduled_at IS NULL OR jobs.scheduled_at <= now())
            ORDER BY jobs.priority DESC, jobs.id ASC LIMIT 1
            FOR UPDATE OF jobs SKIP LOCKED
    )
    UPDATE procrastinate_jobs
        SET status = 'doing', worker_id = p_worker_id
        FROM candidate
        WHERE procrastinate_jobs.id = candidate.id
        RETURNING procrastinate_jobs.* INTO found_jobs;
 RETURN found_jobs;
END;
$$;
CREATE FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF end_status NOT IN ('succeeded', 'failed', 'aborted') THEN
        RAISE 'End status should be either "succeeded", "failed" or "aborted" (job id: %)', job_id;
    END IF;
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = end_status,
            abort_requested = false,
            attempts = CASE status
                WHEN 'doing' THEN attempts + 1 ELSE attempts
            END
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" or "todo" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_abort_job_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'abort_job_requested', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_job_inserted_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'job_inserted', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < NOW() - (seconds_since_heartbeat || 'SECOND')::INTERVAL
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
BEGIN
    SELECT abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status = 'doing'
    FOR UPDATE
    INTO _abort_requested;
    IF _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
    _current_status procrastinate_job_status;
BEGIN
    SELECT status, abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status IN ('doing', 'failed')
    FOR UPDATE
    INTO _current_status, _abort_requested;
    IF _current_status = 'doing' AND _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status IN ('doing', 'failed')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or has an invalid status to retry (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_update_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    WITH t AS (
        SELECT CASE
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND NEW.status = 'doing'::procrastinate_job_status
                THEN 'started'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'deferred_for_retry'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'failed'::procrastinate_job_status
                THEN 'failed'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'succeeded'::procrastinate_job_status
                THEN 'succeeded'::procrastinate_job_event_type
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND (
                    NEW.status = 'cancelled'::procrastinate_job_status
                    OR NEW.status = 'failed'::procrastinate_job_status
                    OR NEW.status = 'succeeded'::procrastinate_job_status
                )
                THEN 'cancelled'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'aborted'::procrastinate_job_status
                THEN 'aborted'::procrastinate_job_event_type
            WHEN OLD.status = 'failed'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'retried'::procrastinate_job_event_type
            ELSE NULL
        END as event_type
    )
    INSERT INTO procrastinate_events(job_id, type)
        SELECT NEW.id, t.event_type
        FROM t
        WHERE t.event_type IS NOT NULL;
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_unlink_periodic_defers_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_periodic_defers
    SET job_id = NULL
    WHERE job_id = OLD.id;
    RETURN OLD;
END;
$$;
CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;
CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.approvals (
    id text NOT NULL,
    session_id text NOT NULL,
    turn_id bigint NOT NULL,
    digest text NOT NULL,
    body text NOT NULL,
    rules text NOT NULL,
    state text NOT NULL,
    expires double precision NOT NULL
);
CREATE TABLE public.archive (
    id bigint NOT NULL,
    session_id text NOT NULL,
    turn_id bigint NOT NULL,
    body bytea NOT NULL
);
CREATE SEQUENCE public.archive_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.archive_id_seq OWNED BY public.archive.id;
CREATE TABLE public.commands (
    key text NOT NULL,
    session_id text NOT NULL,
    text text NOT NULL,
    answer text,
    received double precision NOT NULL
);
CREATE TABLE public.conversations (
    id text NOT NULL,
    title text NOT NULL,
    kind text NOT NULL,
    route text NOT NULL,
    model text NOT NULL,
    tainted boolean NOT NULL,
    context text NOT NULL,
    created double precision NOT NULL,
    updated double precision NOT NULL,
    parent text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.facts (
    id bigint NOT NULL,
    text text NOT NULL,
    created double precision NOT NULL,
    updated double precision NOT NULL
);
CREATE SEQUENCE public.facts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.facts_id_seq OWNED BY public.facts.id;
CREATE TABLE public.firings (
    id bigint NOT NULL,
    schedule_id bigint NOT NULL,
    due double precision NOT NULL,
    finished boolean NOT NULL,
    body text NOT NULL,
    session_id text DEFAULT ''::text NOT NULL
);
CREATE SEQUENCE public.firings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.firings_id_seq OWNED BY public.firings.id;
CREATE TABLE public.history (
    turn_id bigint NOT NULL,
    session_id text NOT NULL,
    changed double precision NOT NULL,
    told text,
    body text NOT NULL
);
CREATE TABLE public.hook_calls (
    id bigint NOT NULL,
    schedule_id bigint NOT NULL,
    key text NOT NULL,
    text text,
    received double precision NOT NULL
);
CREATE SEQUENCE public.hook_calls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.hook_calls_id_seq OWNED BY public.hook_calls.id;
CREATE TABLE public.hooks (
    name text NOT NULL,
    schedule_id bigint NOT NULL,
    digest text NOT NULL
);
CREATE TABLE public.inbox (
    id bigint NOT NULL,
    session_id text NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    failed boolean NOT NULL,
    created double precision NOT NULL,
    unread boolean NOT NULL,
    turn_id bigint NOT NULL,
    approval_id text NOT NULL
);
CREATE SEQUENCE public.inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.inbox_id_seq OWNED BY public.inbox.id;
CREATE TABLE public.messages (
    id bigint NOT NULL,
    session_id text NOT NULL,
    "position" integer NOT NULL,
    role text NOT NULL,
    text text NOT NULL,
    body text NOT NULL,
    created double precision NOT NULL,
    terms text DEFAULT ''::text NOT NULL,
    turn_id bigint DEFAULT '0'::bigint NOT NULL
);
CREATE SEQUENCE public.messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.messages_id_seq OWNED BY public.messages.id;
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    route text NOT NULL,
    body text NOT NULL,
    parts_sent integer NOT NULL,
    attempts integer NOT NULL,
    due double precision NOT NULL
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);
CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;
CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;
CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);
CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;
CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.records (
    id bigint NOT NULL,
    session_id text NOT NULL,
    turn_id bigint NOT NULL,
    body text NOT NULL
);
CREATE SEQUENCE public.records_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.records_id_seq OWNED BY public.records.id;
CREATE TABLE public.rules (
    id bigint NOT NULL,
    kind text NOT NULL,
    target text NOT NULL,
    created double precision NOT NULL
);
CREATE SEQUENCE public.rules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.rules_id_seq OWNED BY public.rules.id;
CREATE TABLE public.schedules (
    id bigint NOT NULL,
    body text NOT NULL,
    due double precision,
    done boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.schedules_id_seq OWNED BY public.schedules.id;
CREATE TABLE public.sent_chunks (
    id bigint NOT NULL,
    file_id bigint NOT NULL,
    data bytea NOT NULL
);
CREATE SEQUENCE public.sent_chunks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sent_chunks_id_seq OWNED BY public.sent_chunks.id;
CREATE TABLE public.sent_files (
    id bigint NOT NULL,
    session_id text NOT NULL,
    turn_id bigint NOT NULL,
    path text NOT NULL,
    size integer NOT NULL,
    kept boolean NOT NULL
);
CREATE SEQUENCE public.sent_files_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sent_files_id_seq OWNED BY public.sent_files.id;
CREATE TABLE public.sightings (
    schedule_id bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.state (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.turns (
    id bigint NOT NULL,
    session_id text NOT NULL,
    submission text NOT NULL,
    accepted double precision NOT NULL,
    idempotency_key text,
    owner text,
    state text,
    joined_to bigint,
    stopped boolean NOT NULL,
    done boolean NOT NULL
);
CREATE SEQUENCE public.turns_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.turns_id_seq OWNED BY public.turns.id;
CREATE TABLE public.usage (
    id bigint NOT NULL,
    ended double precision NOT NULL,
    model text NOT NULL,
    turns integer NOT NULL,
    requests integer NOT NULL,
    input_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    model_seconds double precision NOT NULL,
    cost double precision NOT NULL
);
CREATE SEQUENCE public.usage_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.usage_id_seq OWNED BY public.usage.id;
ALTER TABLE ONLY public.archive ALTER COLUMN id SET DEFAULT nextval('public.archive_id_seq'::regclass);
ALTER TABLE ONLY public.facts ALTER COLUMN id SET DEFAULT nextval('public.facts_id_seq'::regclass);
ALTER TABLE ONLY public.firings ALTER COLUMN id SET DEFAULT nextval('public.firings_id_seq'::regclass);
ALTER TABLE ONLY public.hook_calls ALTER COLUMN id SET DEFAULT nextval('public.hook_calls_id_seq'::regclass);
ALTER TABLE ONLY public.inbox ALTER COLUMN id SET DEFAULT nextval('public.inbox_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
ALTER TABLE ONLY public.records ALTER COLUMN id SET DEFAULT nextval('public.records_id_seq'::regclass);
ALTER TABLE ONLY public.rules ALTER COLUMN id SET DEFAULT nextval('public.rules_id_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN id SET DEFAULT nextval('public.schedules_id_seq'::regclass);
ALTER TABLE ONLY public.sent_chunks ALTER COLUMN id SET DEFAULT nextval('public.sent_chunks_id_seq'::regclass);
ALTER TABLE ONLY public.sent_files ALTER COLUMN id SET DEFAULT nextval('public.sent_files_id_seq'::regclass);
ALTER TABLE ONLY public.turns ALTER COLUMN id SET DEFAULT nextval('public.turns_id_seq'::regclass);
ALTER TABLE ONLY public.usage ALTER COLUMN id SET DEFAULT nextval('public.usage_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('5');
INSERT INTO public.approvals VALUES ('2d324393', 'waiting', 3, 'b2cf88e015928a46f91c25bb005cbe8b8ed3ab4584c8e8079fb0afcbe9158f8f', '{"id":"2d324393","sessionId":"waiting","turnId":3,"tool":"exec","args":{"command":"echo ran >> ran.txt"},"summary":"echo ran >> ran.txt","reason":"It runs outside the sandbox, with your rights.","expires":1800003600.0,"always":"The agent may run this exact command outside the sandbox.","wider":"","person":"","job":null,"jobTitle":"","asked":1800000000.0}', '[["exec","echo ran >> ran.txt"]]', 'pending', 1800003600);
INSERT INTO public.archive VALUES (1, 'keys', 1, '\x7801b5586d6fdb3610fe2b84beac051ccf2956acd33e0c45bb0e03da62485214431d04b474b65853a4465275bc20ff7dcf5191ab37a3f3907d8915f178baf77beeee12576bf2497a773f4b0ae96fd652eb95ccb6498a274fb3846eb3429a0dd37cba4b1cfd55930fa04ffcde072a9334f9d3d6423a122ba7683d5f9a97c6efc835ffeafd5c7cf02482b5da0b6bf45ea8b5304439e5737141bed6c1c7dbb90c7286932fb86a5d4ececf93595292f7f2f071ab09dfab3d391c05ba851cc9c7c20a082e4241c2572cc796f6bfe0dcd8c0d44fdedb5d2ade38259e2d9efd78b6383f3b7f2e162fd2c5427cb87af574699e5ce126f384903a177b6843d269452e15cb840f331984f2f8d19a72f187d2b088cbe7cbe469727f0d4158b7681d234bfea42399dfac15849d2539f9cca92a286b70f2d2ecc5daba5286b9b0ebb5a7900aad0ccdc4d97bb176b6146472dc821e60156004b674d857ccd6ae3e5316f8d4d98a5c50d16fa00d4587ca07a7cc26813b9b0f748e9409b481edee71c88e548e72c8dd70b8c6dbbbe441839d5381a6557805ed02c145c2c25591f0b104ce2c043431b81e546e9599127896b4f43dd12957615af20baab4cc203abc0cf11126df79f145ea9ac44e8502b1b79b8bf7369ecbaa8227fc6369864f76fcd06a8518a5dde47bc836f17eca0a3dddb5f2e126579c1dfdb87b8b0321117a1a89f5384add77e3a5442c4c1bfd1d4ed8da8e62683d5268073b611e0e88aa6bb7151293a4998e77cedba467bd9c34526e5a8dd7f1ec912cf7adeca35bca462ebc2c486b548d3a7895532a8c155e9a7c656f4f942ab365898b93067ce0de393b66c3964bcf821e85332ba2053975fa3178190f8532824be3a9a985b6e3babe6d736890130d594f2894edacd6a8592389dea172ce44666b1338447d5d3ec9acae4bf3f44493d26de5d0a8628d3f94eb56420ef923157a579043651f5d1928d561dfd36c47ab9b3585ac186976810e847cafd03a4f54a576fadb0231d14892c6f923511edcceed19f2724f3fa5b9fd77b797545a44cc300adfc88c0187c9611cd44474f2706a2882c3a4a781954c0d40f429f1f20bdbfd6091ba02bae137e8fd1b0ab05d0b5f46ae47db9eec15f7dd72ebb38272e0b691760828930aa0212f553ee35cfbd56cd0158ab9f0b67619eac6878bb71cec9c83003c62279bf839c529fc958920814ed203384ee8f46d93c99c710f3730fc3488130f950430c32fb2ab06b4e2076e35fc501bfc2d40cf5e66836ed55451fbea145c05456c7f9fed0a975bd5236e65ccc45c54b7301e00137c19cd37a15cdf3195dc991b5faf90780032a3e083e1a5d0d66c4434d569b970c4ba836211a97ac9e98164a6bbdacb106456303068c0ea294170a4a80da489543d697205948e98bbf15ba5f5c84417b5813cf12c5d9a8d2386c8bff10f22b8246b0813c667bb45245fa1218296ffc13b40a9b3e69af8c8e8b5e58223607b40d5b382a40e452ade5a89dc68ea43ac041069cb64351aa3537f83f565611da02878f094d1e60b688293c67333c1e7dbc748f3b3607c13a7108d71a946009c5aeb1aec3d953d6ed39d03dac6323075bc0e535f2358d9b4bd91241a7264ecbe5d31331c060036ea88bc6b701cd2ad2cab383c7607c3a4945b82758596f5863b937c90bef94d188d75e6c864631999f2f7845c017f0800ef4dad8ce7196e70b73d1af2f89d9b38503d8a05785508216bc406331a19ceeb119f091ad8ada3fe219870b78f62fab185e3235608c4998561d279d2eb3618111f9825e3d0e431f895e454b6e5fe3350744431305ab4b1e489a549151e2a45b94787a52d466c475f14268b11db11455feb5e9e8c349f4e9be31628ec8ea7e63897c70414b9853726dc3a74e7466166400449d1a42cba34655b0ccc60068e252c8b9979ac1ef8749d78c8e7912a47d2fbb82e60d57cbbae90f880326b720eab0c5e0a980c75087b816073b9172bcab867b1b085da14982c3146ce629909f035017cf8003acc9d0a100d158c7dc6a5621002ffcb570661d41a9a7db4e1111152a349d681fc3c60bb3212aa7b38e0854a20a1f783d1f1e4a842119d97dcd707ba7d3d1a3039b8acb17285014e64da7af27127b3e7bc7e670d1b9a233ee3f10e3135176f01bfad416cf0b8095873852d15a88ed8f511f8f643edd016a06bbf5efcab2e71a4867006e5366ea43c345e26715e382455908c439709c3bcdf03e2499a89e40286b1ed712aa6380cd3efa00c1bf2758d5e9d0a4f14e530dc0e3962c74e8d1f3a4a3e70f48eeb606ee1d765a2b440f0a0f2af48d628e415542ae1d863ca3c40da548c2ec602c0fd8f1b13577eac356397ac749c1d7983d7b445867949f6fc76013d9abedbdbda215e81370d468334b95bc6016e99f03a90978a313796c97d5cfe95166b035ecea13749f57db3ecc35a6d8635254f5f40c3ca5475b842833360f7d38be780f875e8bc3a3f07e2454da3bc255a341b022c5a7103a7f12397847d175652e962be58fc00e888756115ba6f819f016dbebee18508ef6a17c0a8d7f7ff00afb59219');
INSERT INTO public.archive VALUES (2, 'keys', 1, '\x7801b558dd6edb36147e1542376b01c7738b751bbc8ba168d7a1405a0c498a62a88380968e2dd614a991541d2ff0430cd8fd5e718fb0ef509663fd189987ec265644f2e89ceffc7d877789ab34f9647ab71d25b9f4370ba9f55ca6ab648a274fa3846ed35c9a25eff9749738faad221fb03ff11b1fa848a6c9afb612d291983b458bf1ccbc347e4daefe576fc6e2832711acd55e58a337422d8421ca281b8b0bf2950e3e9ece649023ac7cc151eb32727e9c8c9282bc97fb8f5b4df85ee5c96129d02df4483ee6564071117212be643d56b4f911ebc606defde4bd5d4fc51ba7c4f3c9f3efce26cfce9ebd1093efa79389f870f5eae9cc3cb9c249960925752636b086a4d38adc54cc125e4c6510cae3476bcac42f4a0311978d67c9d3643b0226b55ad27be5833401dfe6ad35602a830ee98bdb096b240bd6c891cc6e160ab68c12e9960c7e52ca90638975f6e300c3b6dbeb03d90cdf4eeccd031277b0b0de7b3858fbb50ab9786fad838792ed35f0639744a70ee895914f9d2a83b2066abd341bb1b0ae90612cec62e1294c85568646e2ecbd58385b083219f403fc3031c0776c53d8946cae9d7fa69441299d2dc90515c36d67f17e970f4e9925f04cea0f1c085026d0122edf6291e34f3902a89f6a09d7787bd720bb762a50036ddb8457403d10224b584458dcf8580aa7160ac2edf72637c60c298ce0d8ed6fa94e990ac39a5f50a9650ad5119c501fd1fd95175fa4aea8f6a9a1f5188e8debb22ce109ff5896e19303562190693df81eba0dbc1f42a165bb46dedc648a93baedb4732c0889d0d3a8078f63d4f6305e0ac4c230e8efb0c2683b8ac9f148a11dec003c1c10e5216e7324264924e910709cb7490bbd8c34526ed88cd771ed91907b28fbe896d29e0b2f73d21a55a30a5e653415c60a2f4d36b7b7276a95daa2c0c1410077d20fd68e61d8486921e851efd33c22c8a9d38ec1cbb82894115cb24f4d2d744b77e8db2395a1ded6520a2d24ad346a564fa377e8152391daca040e515f154f52ababc23c3d1152ba2d1dfa6bacf10385b8ee49030beb9c1c2a7b6fa513af07e25b96ad697eb3a090e63dcb2ed01991ef253afe89a6544e3fac106fea69523bbfa7caceedcc2aa02f5391539adb7f777b418545c474a3f08d4c9927990ce0a02682808453431112063d0d8a672af0b84f89975f18f73d22550952c66fd0fb9714805dc3ba7aae47db1eec15dbc372ebd39c32d0cd9e750828331520715eaa6cc4b9f69359a22be463e16de552d48d0f17e71cec9c83e069622debf839c529fc958120814dd283ef0ed8f430643263dec30d0c3f3551c64329c127f18becaa40f9f8815b0d3f54067f73ec672f33a02b3554d4ee9d82a3d811dbdf673bc7e1c6f448b79933b11426857b03f68409be8cf01daced0b50cb31a55c9b1b5fcd917891bfb64be01b002f85b666292254a7e5c211743bc522ee6a25a7079319ee6a2f439069cec4a026d1a704c191a2d6d126ee6a699329b069c4dc8d5f29cd5cbc0dd14565a04f5c9bceccd21153e49ff907115c903504dafdd9ae10c9576888d8cbffe01da8d4597d4c7c64f6da48c112461250d5b39ca40ef9549c5b89dca8eb43ac045069c5db2a3446a77e87e8cbdc3a5051c8e029a0c917ec094e1acfcd049f6f1ee39e1f04f39b383c694c791502e0d45a574f0ffbe06b02ec7eb6d9cd01cd4207ea781c505f235819dad6481281ec81ddc635ce60b5120983dadb7e083816e95616659c790fe7d9a4902b02ba42cb6ac99da999cceadf84d9d8c1f89b2c2d3353fe9e9073f00f01e2bdac94f13c7a76ce364b5d196fb98983d5a35840568910b2462c315a92e1bceec919d8b31b1377e6ef830967dbf1d98e2d2c1f41211067166660e7492f9a60447c60048e4393c7e0579053e98afb4fc7d0de8e0e68116389217f5da70a0f95a2d8a0c3d20a37038ebe284c163db1bd1d6dab5b79d2b37c386d8e2390db358fcbdcf86bc122b3f0c6805bbbee5c2acc0c882029ea944597a674858119c220b100b29899fbe6410e4af87e88dde773cf9423e97ddc1688aabf5d95487c58b420e77003c3771926451dc27546b099dc8839a5dcb358d95c2d734c96182347b1cc04f89a403e70b7b1e1b95381a2a182b1cfb8547442e07ff94a278c1aa0d9474b1e11a1359a64d5dc9df4943a5cecc8422590b07b073a9e1c9528a2e382fb7ac7b6fba58e90bdcb6a944b0c7022d5d6938f57491bceeb77d630d01cf1298f7788a9b13807fdb606b1c1e32668cd152ed7b0eb08ae8f20b71d6afbb6d00bb57fd5258ed410cea0ccc68b340f8b67499c17f6491524f3d059c234ef6d403c4933905ce030b6599e8a2109ddf4db1bc340beaed0aba7c8608a7a186e871cb17da7c60f1dddde71f49aeb6066e1d759a2b440f0a0f2cf495628e4254c2ae0d863c6ec28ed54f40ec602c0fd8f1b13577edcc6c62e59ea7a76ac6f3af9f22e5e752a5cc3fdfdd79f7fc098c262fce74b36f418a9beae2fed703d36c22d294f512085ca9455b842a33268adcf26cfbf0557afc2c1bb6ff8be92a979b369524ffab8e7e513bb8f5c12eead70b5349d8c27131cc16d5e5186c3b7e0c1a028f76ff86283af8a271802aeb7ff00268abcab');
INSERT INTO public.archive VALUES (3, 'sent', 2, '\x7801b5586d6fdb3610fe2b84beac051ccf29b075f53e0c45bb0e05d26248520c431d04b474b65853a4465275bc20ff7dcf5196a337a3f3907d89151d79baf77beeee135769f2c9fcfe6192e4d2dfaea4d64b996e92399e3c4d12ba4b7369d67ce6f37de2e8af8a7cc0f9c4ef7ca02299277fda4a484762e914ada60bf3daf82db9fa5fbd9b8a4f9e44b0567b618dde09b5128628a36c2a2ec9573af8783b93414e40f98aabd665e4fc34992405792f0f1fb79af0bdca930329d01de448aec864a22051ec84b181e22d7e00e9d947bb9d8b774e8917b3172fcf66e767e73f88d94ff3d94c7cba7ef37c619ebd3722e424b6d66d7c29539aef7984bbc0e46bd0f86b105f6762073d493aadc8cdc52261622a83501e3f5a53267e571ab672d974913c4f1e6e20226b1ded6664c1123992d9ed4a418d4992914f9d2a83b20694d7662756d615324c855dad3c85b9d0cad0449c7d142b670b013d71ab940eac02ccc33e08bb92d9dae5174a03539d2dc905153d8ab3216f9df2c129b34ee0e8fa032d923281d6b0ea0388ec62e52883dc35871bbcbd4ff61a6c9d0a34aec21b681708ce13164e8c079f4ae0d4424013c36eaf72a3cc98c093a439df119d3215c625bfa452c3fb82bd0cf137b4fbce8baf5257080d157244e5762a3eda489765094ff8a7d20c9f6cf9a1d16a92e093a3ef21dbc8fb312b7474d7ca87db4c71de74e3ee020421117a1a29f7344a3db4e3a5402c8c1bfd03286c6d4731b49e28b4831d310f0744d9b6db128949d28cc73be76dd2b15e461a2937aec6db487b22cb7d2bfbe88ed2810baf72d21a55a30a5e65b184092f4db6b477274a95daa2c0c55103eeb9b768c76cd870e958d0a370a679b420a74e3706af22512823b8349e9a5a6848aeeddb26877a39511feb0885b29d561a356b20d10754ce89486d650287a8af8a67a9d555619e9f6852ba2b1d5a58acf18772dd48c8217fa4426f7372a8ec832b3da55aec3b9a6d6979bba290e603cd2ed18190ef259aea89aa544e7f5b203e3490a476fe4094bddb6303a62577fb539adb7f777b418545c4f4a3f09d4c198a004d941235119d3c9c1a8ae030ea69a02853012a7d4ebcfcca763f58a42a817bf80d7aff9a026cd7009b81ebd1b6477bc543bbdcfa34a70c886ea01d02cacc85f4280d2a9b70aefd6ad6e80af954785b39863e9f2e2f38d839070178c456d6f1738a53f82b2341029da407a41cd1e9db269319e31e6e60f8a9b1281e4a0960865f64570568c50fdc6af8a132f89be33c7b990dba516345edd129b88a13b1fd7db14b5c6e548f889631137351edc278004cf06534df88725dc794726b6e7db544e201c80c820f8697425bb316d154a7e5c211ebf68a453cd5494e0f2433ded55e8720d39c81410d564f09822345ad274d3cd5912653c0e088b95bbf515a0f4c745919c81369f385593b6288fc1bff20820bb286307b7cb11b44f2351a22cef23f78072875565f137f307a6db880046c0fa87a9693d4219f8b0b2b911b757d889500226df85885c6e8d4df607d955b07280a1e3c7f34f98233c149e3b999e0f3cd633cf3b3607c13e70c8d41aa42009c5aeb6aec3d963d6edd9e039ac6d23375bc0e53df2058d9b49d91241a7260ecae5d31331c060036eae078dbe020d29d2cca3856b647c6a4901bcc6924b4acd6dc99e45efafa376134d69a3093b56564cadf137209fc2100bcd79532fe97e1dd86d4e7f19e9b38503d8a05789508216bc41a331a19ceeb810c236760b796fa8760c2dd2e8ae9c616c847ac1088330bc3a4f3a4574d30223e304bc6a1c963f02bc8a974c3fda767a4c1899ed1a28d254f2c75aaf050c9b3f1966883e1dbd15785c962c07670a2ab75274f069a8fa7cd710be476cb533337fe9ab1c82cbc31e2d6be3bd70a330322488a3a65d1a529dd60600633702c6059cccc43f5c0a7edc4433e0f543992dec77501abfadb5589c487462b720e4b0e5e0a981475087b816033b9134b4ab967b1b0b95ae7982c31464e629909f035017cf88073983b15201a2a18fb8c4b452f04fe97aff4c2a83134fb68cd2322a44693ac78c182e5c850a836b1c70b954042efbdd1f1e4a844119d16dcd77bba3d927a4c0e2eabad5c628013a9b69e7cdcc9ec38af3f58c386e6884f79bc434c4dc505e0b735880d1e37016baeb1bfc2a923767d02bedd503bb405e8daad17ffaa4b1ca9219c41998d1b290f8d17499c170e491524e3d045c230ef7d403c4933925cc030b621cfc518877efa1d946143beadd0abe7c8608a72186e871cb143a7c60f1d3dde73f496eb6066e1d745a2b440f0a0f22f495628e425542ae0d863caec21ed5c0c2ec602c0fd8f1b13577e2c3c63972c759c1d798357b745867949faf26e063deabe0bb4fe089310afc09b06a3c13cb95fc4016e91f03ab05e3e223716c9435cfe15166b035ecea13749f57dbdecc35a6d8205264f5f40c3ca9455b846833360f7ead539207e155aafcef126454da3ac3934ab370458c1e206a8f12357847d175652f3d97436fb11d011ebc232b4df023f03da3cbee185086f7167c0a8370fff00bf0f9b86');
INSERT INTO public.archive VALUES (4, 'sent', 2, '\x7801b5586d6fdb3610fe2b84beac051cc76db7b5f03e0c45bb6e05d26248520c431318b474b6584ba44652b1bdc0ff7dcf5196225932320fd987d68a8e3cddfb3d77f7912d3372d1f47e378a52e9660b99657319afa2299e1c8d22dac4a9d44b3ef3f53eb2f45749cee37ce4b6ce531e4da33f4d29a42531b78a16e31bfd56bb35d9eacf6c3b165f1c096f4ce684d1d956a885d0440925637149aeccbc0bb713e9e508943b5c353621ebc6d128cac939d97cdc6484ef958e2c489e369023ba229d889c44be15da780ab7f801a4679fcd7a2a3e58255e4e5ebe3e9bbc387bf18398bc994e26e2cbf5bbe737fad9472d7c4a626decca1532a6e99e87df78265f83c65f83f85922b6d093a4cd14d9a9b88998184b2f94c34f9651227e57196c6593f14df43cda8d60ad4a60e99c725e6a0fa9f968654a9540c4f8f56682b75ae62cb0832eb3858296a348da25bb252aa44f41aa74835cd16e77dbe2cd86ddb39d3dc2716fb086134b2ebd97710ad9bd61fdacb054c067e0c862b0a0d1b9cf0bfef7e6472b67b3bbe5796a723a6f4c76def08b6e77b7700b7b3ac4ca5e294bb2512a21175b55786534747aabb762616c2efd5898c5c2919f8a4c691a89b3cf62614d2e600f8852480bfb7884041bc46f0bb695997fa3982d5a585390f52a44f1de5ccd29e7add24b3823aa3ed062a0b4a7252269072287b5b2048f7cad38dce2ed7ded96b5559e6abf74557807ed3c21608541e086834f25706c202062e641e55a9921811159fbf31dd129517e58f24b381a112f38b221fe8ab6df397127b312e9a07c8a4c5c8fc56713e8b228e009f7549ae193035a210b683df81eb20dbc1fb24247f70c49374b14d78aaed32e401012a197a1cc3c8d52bb76bce4888561a37f0285ad6d2924c71385b63703e6e18028da769b233149eae178e7bc45feb6823ea10c2937acc6fb407b22cb3d967db4a1b8e7c2ab94b20c55a3f44e25a16c0b277532379b13a58a4d9ee3e2a001f7dc5bb46336acb9742ce8d02ce234589053a71b83578128941655a13d2d14d0846ddbb7472a4375ac2314fa4f5c66a8593d893ea1d18c446c4aed39445d993f8b4d56e6faf98926a54d61d1b6438d1f28c455431b20ac53b2a8ec3dca41a2b7d877345bd37cb6201fa73dcd2ed18190ef0580c489aa94367b5c203ed493a4727e4f94bddb03e8a039f7d9539adb7f777b4eb941c41c46e1071933fc02822a246a22d08b3fb5ca83c3a0a7811c750978f83572f28eedde58a42c80f5f80d7aff923c6c5783b99eebd1b6077bc5ae5da91c0318a0d89e7608283d15d2a134a864c4b9f68b5ea22ba463e1807518ee7db9bce060e71c6408b49655fc9ce214feca40904027e900a307747adc643261dcc30d0c3f15fec643210146f18bec2a8117f9815b0d3f941affa738cf5e6683aed450517b700aaee244687fdfcc1c976bd5038a67ccc45c1851360a348009be0ce66bd19a02d4714c21d77ae6ca39122f80df6e09fc00c34b9119bd14c154a7e5c211eb1e148b70aa939c6d8cdd95e76dc0c20c0c2a047e4a101c296a07d284531d691285b9033137732b953190ef8a74596ac81368d31bbdb4c410f957fe4104e7643461defa665688e46b34449ce53ff00e50eaacba26fe60f45a730109f30ca0ea594a32f3e9545c1889dca8ea43a8041069c5c74a3446abfe06ebabd4584051f0e011a2ce179cf1566ac7cd049faf1fc3999f04e39b305b65181e4b04c0a9b5ae9a1e9ae0ab03ec6130dacf0135e1c0d4e13a4c7d8b6065d376469260c89eb1bb760d035c2544c446ed1d6f1b1c44dac8bca846a6d6981ce57285d9944426cb2577a67aacab7e234663ede34bc3c894bf27e41cf84300782f4ba5ddcffdbb35e990c7476ee240f52816e05520848c164bcca5a439af7b320c9cd9cf987bf59b60c2dd6e7c76630be42356f08429330c988eb2451d8c880fcccf61687218fc72b22a5e71ff393052efc481d1828d254f2c55aaf050c9fb8035d10a0b074b770a93458f6def4457eb4e9ef4341f4e9be31648cd9ae76d6efc156391187863c0ad87ee5c2acc0c882029aa944597a678858119ccc03187653133f7d5031f94f066886df2b9a7ca91f43eae0b5855df2e0b243e345a90b558ecf02244c7a843619f90c8ad9853cc3d8b854dd532c56489317214ca8c87af09e0038b912dcf9d0a100d158c7dc6a5e22004fe97af1c84516d68f6d1924744488d2659f25289172f3da1dac4035ea804127aef8d8e27ec555044c739f7f503dd1e48074c1a9755562e30c08938338e5cd8436d39af3f19cd86e6888f79bc434c8dc505e0b7d1880d1e37016baeb1b3c3a923767d02bedd506bda0274edd68b7fd5258ed410cea0246ca980e7b658c08579a1492a2f1987de440cf33e7ac493d403c9050c636af2540c71384cbf461936e4fb12bd7a8a0ca6b00dd4dc0e3962fb4e0d1f3a7afcc0d16bae8389815f6f229509040f2aff9c6489425e40a51c8e3da6cc1ed24e45ef622800dcffb83171e5c7923774496cf80274ab16a8bf61ea128af7981c1fb9c1e0cfeb357417a9ceab751d166323ac5d797e021c54ba28fd355a9446537d3179f53d507ae95bef5ef19a9341797d6852cdf8581cf38dfd47ae081b2b2c95a693f164f203c01f167e856fbf050206387978c32b0dde3d4f00ff6f77ff00eb2ed955');
INSERT INTO public.archive VALUES (5, 'waiting', 3, '\x7801b5586d6fdb3610fe2b84beac051ccf2936acf5800e45bb0e05d26048520c431d04b474b65853a4465271bc20ff7dcf5191ab37a3f3907d8915f178ba7beefdee135769f2c9fcfe6192e4d2dfaca4d64b996e92399e3c4d12ba4b7369d64cf3f93e71f457453e803ef13b1fa848e6c99fb612d291583a45abe9c2bc317e4baefe57efa6e2932711acd55e58a37742ad8421ca289b8a0bf2950e3edece6490139cdce2aa7519393f4d264941decbfdc7ad267caff2e47014e80e7224e736807d2e83d8410e270d5f337889b367e7763b17ef9d122f662f7e3a999d9e9cfe28662fe7b399f874f5f6f9c23cbbca49303f08a8b3c881a4d38adc5c2c123e4cc15879fc684d99f85d69a0e1b2e922799e3c5c4308d62b226364c19f7424b39b9582a09324239f3a5506650d4ede989d585957c8301576b5f214e6422b431371722e56ce16824c865ba57460150000a31c7625b3b5cb2f94063e75b6241754b4196843dea2f2c129b34e60cafa03ad236502ad81db030ed988ca5106b96b0ed7787b9f3c6ab0752ad0b80a6fa11dd0b6b010cc14099f4ae0d44240131deb51e546993181274943df119d3215c625bfa052cb14a2c3ca107f43bbefbcb895ba22b1552187df6da7e2dcc6735996b0847f2acdf0c9961d1aade0a3b41d7d0fd946de8fa1d0d15d2b1f6e32c591d1f5bb331c0809d7d308aaa751eaa1ed2f057c611cf48f3861b41d45d77a22d70e76041e7688b28ddb128149d28cfb3bc76dd2412f238d901b57e35d3c7b22e4be157d7447e9c0849739698dac5105af329a0b638597265bdabb23a54a6d51e0e228808fdc5b6787306cb87410f4489c691e11e4d0e9fae0653c14ca084e8dc786164a8e6bdbb689a15e4cd4641da190b6d34a23670d24fa88cc3911a9ad4c6017f555f12cb5ba2accf32321a5bbd2a148c51cbf4fd78d84ecf20732f4362787cc3eb8d253aac5bea3d99696372b0a693ed0ec021508f15ea26c1ea94ae5f4b70562a28124b5f107a23c9a3da08e425e2eccc714b7ff6ef6820a0b8fe97be17b9972b3613280839c884a1e8e75457018b534fa2453a119fa9c7879cbb8ef11a94a7436fc06b57f4d01d835adcbc0f428dba3b5e2a19d6e7d9a53869e6da01d1ccacc85f4480d2a9b70acfd6ad6a80af954785bb91479e3d3c5193b3bc7201a1eb195b5ff1c6314feca88934027e9d1348ee8f46dc864c67d0f1730fcd4dd261e4a89c60cbf88ae0aad153f70a9e187cae06f0e7ab63203ba516349edab51701514b1fc7db14b5c6e548f3d2bf74ccc45b513e3be61822d237c23ca750d53caadb9f1d51281874666e07c005e0a6dcd5a44a88e8b8503e8f69245a4ea04a74727335ed5de8420d39c1b83ba593dc6090e24b59e3491aa234da63c5ea24af88dd27a00d14565204f3c9b2fccda11b7c8bff10f3cb8206b08d3c517bb81275fa1208296ffc13bb45227f535f10777af0d171ca1b747ab7a9293d4219f8b332b111b757e889900226d98ac426174ea6fb0beccad432b0a1e3c6134f1029a80e1c27331c1e79bc748f3b3e0fe064308098d51a982031c9bebeade7b2c7adcba3d073485a50775bc0ea8afe1ac0c6d672489400ec0eee28a99613f0030a803f236e038a43b599471706c0f8549213704740143b5e6ca241fa5af7f13eec65a3364b2b6dc99f2f7845ca2ff1068bcd79532fe97e1dde6a8cfe303177174f54816e055c285ac116bcc686438ae07328cd000b796fa7b67c2dd6e17d3f52d1c1f4021104716c651e749af1a67ac87d43834790c7e0539956eb8fef4401a50f4408b184b9e58ea50e1a152143b5458da60bc7674ab30590cd80e28ba5a77e264a0f978d81c4620b75b9e9a39226ac622b3b0c68859fbe65c2bcc0cf02029ea904595a674838119ccc0b100b2989987ea814fdb88fb781ea87220bc0feb0256f5b7ab12810f8d56e41cd618bc143029f210f602c1667227969472cd626173b5ce3159628c9cc43413606b42f3e103e830772ab468c8606c334e153d17f85fbed273a30668b6d19a4744488d225905f2d380cdca40a8f6618f17328184de8fa0e3c95189243a2db8aef774fb7ad463b237598d7289014ea4da7af28277323b8eeb8fd630d0ecf1298f77f0a9a93843fb6d0d7c83c74db43557d85081ea00ae4fc0b7eb6afbb2005dbbf9e25f55890339842328b37123e5a1f12289f3c23ea882e43e7491709bf721c09fa419092ef430b6399e8b310efdf0db2bc340beab50abe788608a72182e87ecb143a3c60f1d24ef197acbcbbaccc2ae8b446901e741e65f92ac90c84ba854c0b08794796c69e76270312600ae7f5c9838f363a519ab64a9e3ecc81bbcba2c729b97a4afee66d0a3aebb48e471ea86aba2d534980ae6c9fd022b85382d2f125e06529a5b5e2f8ad7afe3961131b2481ee212b0b0581ff0920e354aaaefeba51fd66b13ac2a790a4357ac4c59852b143a03deaf5efe8056bf0aad57a7a7e87c91db286b8866f5a600cb56dcc069fcc82561ef85d5d47c369dcd7e420b89b56119da6fd147a3c5f9fa861723bcaf9da157bd7ef8070ace92d4');
INSERT INTO public.commands VALUES ('rename-once', 'sent', '/rename My notes', '{"ts":"2027-01-15T08:00:00.000+00:00","sessionId":"sent","status":"ok","model":"","iteration":0,"userInput":"/rename My notes","response":"This conversation is now called `My notes`.","logSummary":"This conversation is now called `My notes`.","toolCalls":[],"recoveries":[],"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"requests":0,"modelSeconds":0,"promptSeconds":0,"loadSeconds":0,"cost":0},"turnId":0,"seconds":0,"files":[],"answeredWith":null,"changes":[],"trusted":false,"notRun":false,"replacedBy":null,"filesOf":0}', 1800000000);
INSERT INTO public.conversations VALUES ('keys', 'Who has the spare key?', 'chat', 'telegram:7', '', false, '{"model":"openai/scripted","scale":0.95,"used":1030}', 1800000000, 1800000000, '');
INSERT INTO public.conversations VALUES ('sent', 'My notes', 'chat', '', '', false, '{"model":"openai/scripted","scale":0.95,"used":1037}', 1800000000, 1800000000, '');
INSERT INTO public.conversations VALUES ('waiting', 'Note that you ran.', 'chat', '', '', false, '{"model":"openai/scripted","scale":0.94,"used":995}', 1800000000, 1800000000, '');
INSERT INTO public.facts VALUES (1, 'The cat is called Pilchard.', 1798571791.6717618, 1798571791.6717618);
INSERT INTO public.hook_calls VALUES (1, 3, 'f30a442fa4615f3c43f8f559938ca6990475f14170ca4dbfa2f2a40a83518ec6', 'Noor rang.', 1800000000);
INSERT INTO public.hooks VALUES ('door', 3, 'dab4dde71a9f7cd404cbb72f8be82fe05888a90f23e1b848539672a7a90327b6');
INSERT INTO public.inbox VALUES (1, 'sent', 'alert', 'Reminder: water the fern', false, 1800000000, true, 0, '');
INSERT INTO public.inbox VALUES (2, 'waiting', 'question', '`echo ran >> ran.txt`', false, 1800000000, true, 0, '2d324393');
INSERT INTO public.messages VALUES (1, 'keys', 0, 'user', 'Who has the spare key?', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'who has the spar key', 1);
INSERT INTO public.messages VALUES (2, 'keys', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c5x0","name":"read_file","args":{"path":"notes.txt"}}]}', 1800000000, '', 1);
INSERT INTO public.messages VALUES (3, 'keys', 2, 'tool', 'The spare key is with Noor.
', '{"role":"tool","call_id":"c5x0","name":"read_file","text":""}', 1800000000, 'the spar key is with noor', 1);
INSERT INTO public.messages VALUES (4, 'keys', 3, 'assistant', 'Noor has it. 🔑', '{"role":"assistant"}', 1800000000, 'noor has it 🔑', 1);
INSERT INTO public.messages VALUES (5, 'sent', 0, 'user', 'Send me my notes.', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(In the workspace: notes.txt)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'send me my not', 2);
INSERT INTO public.messages VALUES (6, 'sent', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c7x0","name":"send_file","args":{"path":"notes.txt"}}]}', 1800000000, '', 2);
INSERT INTO public.messages VALUES (7, 'sent', 2, 'tool', 'notes.txt is attached to your reply.', '{"role":"tool","call_id":"c7x0","name":"send_file","text":"","files":["/tmp/tmp86ra__vg/home/workspace/notes.txt"]}', 1800000000, 'not txt is attach to your repli', 2);
INSERT INTO public.messages VALUES (8, 'sent', 3, 'assistant', 'Here it is.', '{"role":"assistant"}', 1800000000, 'her it is', 2);
INSERT INTO public.messages VALUES (9, 'sent', -1, 'title', 'My notes', '{}', 1800000000, 'my not', 0);
INSERT INTO public.messages VALUES (10, 'sent', -2, 'notice', 'Reminder: water the fern', '{}', 1800000000, 'reminder water the fern', 0);
INSERT INTO public.messages VALUES (11, 'waiting', 0, 'user', 'Note that you ran.', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'not that you ran', 3);
INSERT INTO public.messages VALUES (12, 'waiting', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c9x0","name":"exec","args":{"command":"echo ran >> ran.txt"}}]}', 1800000000, '', 3);
INSERT INTO public.outbox VALUES (1, 'telegram:7', '{"session_id":"keys","text":"Noor has it. 🔑","turn_id":1}', 0, 0, 0);
INSERT INTO public.procrastinate_events VALUES (5, 3, 'deferred', '2026-12-29 19:16:35.174511+00');
INSERT INTO public.procrastinate_events VALUES (6, 3, 'started', '2026-12-29 19:16:35.185343+00');
INSERT INTO public.procrastinate_events VALUES (7, 3, 'scheduled', '2026-12-29 19:16:36.235017+00');
INSERT INTO public.procrastinate_events VALUES (8, 3, 'deferred_for_retry', '2026-12-29 19:16:35.236088+00');
INSERT INTO public.procrastinate_events VALUES (9, 3, 'scheduled', '2026-12-29 19:16:36.235017+00');
INSERT INTO public.procrastinate_jobs VALUES (3, 'lodger', 'turn', 0, 'waiting', NULL, '{"turn": 3}', 'todo', '2026-12-29 19:16:36.235017+00', 1, false, NULL);
INSERT INTO public.records VALUES (1, 'keys', 1, '{"ts":"2027-01-15T08:00:00.000+00:00","sessionId":"keys","status":"ok","model":"openai/scripted","iteration":2,"userInput":"Who has the spare key?","response":"Noor has it. 🔑","logSummary":"Used read_file. Noor has it. 🔑","toolCalls":[{"name":"read_file","args":{"path":"notes.txt"},"status":"ok","result":"The spare key is with Noor.\n","origin":"native"}],"recoveries":[],"usage":{"inputTokens":2011,"outputTokens":15,"cachedTokens":0,"requests":2,"modelSeconds":0.008,"promptSeconds":0.0,"loadSeconds":0,"cost":0},"turnId":1,"seconds":0.0,"files":[],"answeredWith":null,"changes":[],"trusted":true,"notRun":false,"replacedBy":null,"filesOf":0}');
INSERT INTO public.records VALUES (2, 'sent', 2, '{"ts":"2027-01-15T08:00:00.000+00:00","sessionId":"sent","status":"ok","model":"openai/scripted","iteration":2,"userInput":"Send me my notes.","response":"Here it is.\n\n🧾 notes.txt is attached to your reply.","logSummary":"Used send_file. Here it is.","toolCalls":[{"name":"send_file","args":{"path":"notes.txt"},"status":"ok","result":"notes.txt is attached to your reply.","origin":"native"}],"recoveries":[],"usage":{"inputTokens":2025,"outputTokens":14,"cachedTokens":0,"requests":2,"modelSeconds":0.011,"promptSeconds":0.0,"loadSeconds":0,"cost":0},"turnId":2,"seconds":0.0,"files":["/tmp/tmp86ra__vg/home/workspace/notes.txt"],"answeredWith":null,"changes":[],"trusted":true,"notRun":false,"replacedBy":null,"filesOf":0}');
INSERT INTO public.records VALUES (3, 'sent', 0, '{"ts":"2027-01-15T08:00:00.000+00:00","sessionId":"sent","status":"ok","model":"","iteration":0,"userInput":"","response":"Reminder: water the fern","logSummary":"Reminder: water the fern","toolCalls":[],"recoveries":[],"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"requests":0,"modelSeconds":0,"promptSeconds":0,"loadSeconds":0,"cost":0},"turnId":0,"seconds":0,"files":[],"answeredWith":null,"changes":[],"trusted":true,"notRun":false,"replacedBy":null,"filesOf":0}');
INSERT INTO public.rules VALUES (1, 'exec', 'uptime', 1800000000);
INSERT INTO public.schedules VALUES (1, '{"id":0,"task":"Feed the cat","kind":"reminder","when":"0 9 * * *","timing":{"first":1798621200.0,"crons":["0 9 * * *"]},"origin":{"session_id":"reminders"},"authority":{},"state":"active","due":1798621200.0,"timed":1798571792.4836802,"source":null}', 1798621200, false);
INSERT INTO public.schedules VALUES (2, '{"id":0,"task":"Who has the key?","kind":"watch","when":"every 15 minutes","timing":{"first":1798572693.499457,"seconds":900},"origin":{"session_id":"reminders"},"authority":{"tools":["briefing","calculate","delete_file","dispatch_skill","edit_file","exec","list_dir","memory","move_file","read_file","search_files","send_file","spawn_subagent","web_fetch","web_search","write_file"],"tainted":true},"state":"active","due":1798572693.499457,"timed":1798571793.5043855,"source":{"kind":"command","target":"cat notes.txt"}}', 1798572693.499457, false);
INSERT INTO public.schedules VALUES (3, '{"id":3,"task":"Who rang?","kind":"hook","when":"POST /hooks/door","timing":{"first":0.0},"origin":{"session_id":"reminders"},"authority":{"tools":["briefing","calculate","delete_file","dispatch_skill","edit_file","exec","list_dir","memory","move_file","read_file","search_files","send_file","spawn_subagent","web_fetch","web_search","write_file"],"tainted":true},"state":"active","due":1800000002.0,"timed":0.0,"source":null}', 1800000002, false);
INSERT INTO public.sent_chunks VALUES (1, 1, '\x546865207370617265206b65792069732077697468204e6f6f722e0a');
INSERT INTO public.sent_files VALUES (1, 'sent', 2, '/tmp/tmp86ra__vg/home/workspace/notes.txt', 28, true);
INSERT INTO public.sightings VALUES (2, '{"known":true,"text":"The spare key is with Noor.","digest":"275d66963549a650"}');
INSERT INTO public.state VALUES ('telegram.offset', '41');
INSERT INTO public.state VALUES ('deaths:3', '{"deaths":0,"if_it_dies":0,"overstays":0}');
INSERT INTO public.turns VALUES (1, 'keys', '{"session_id":"keys","text":"Who has the spare key?","route":"telegram:7","options":{"approvals":"deny"}}', 1800000000, NULL, '1', NULL, NULL, false, true);
INSERT INTO public.turns VALUES (2, 'sent', '{"session_id":"sent","text":"Send me my notes.","options":{"approvals":"deny"}}', 1800000000, NULL, '1', NULL, NULL, false, true);
INSERT INTO public.turns VALUES (3, 'waiting', '{"session_id":"waiting","text":"Note that you ran.","options":{}}', 1800000000, NULL, '1', '{"start":0,"iteration":1,"model":"openai/scripted","usage":{"inputTokens":984,"outputTokens":11,"cachedTokens":0,"requests":1,"modelSeconds":0.007,"promptSeconds":0.0,"loadSeconds":0,"cost":0}}', NULL, false, false);
INSERT INTO public.usage VALUES (1, 1800000000, 'openai/scripted', 1, 2, 2011, 0, 15, 0.008, 0);
INSERT INTO public.usage VALUES (2, 1800000000, 'openai/scripted', 1, 2, 2025, 0, 14, 0.011, 0);
SELECT pg_catalog.setval('public.archive_id_seq', 5, true);
SELECT pg_catalog.setval('public.facts_id_seq', 1, true);
SELECT pg_catalog.setval('public.firings_id_seq', 1, false);
SELECT pg_catalog.setval('public.hook_calls_id_seq', 1, true);
SELECT pg_catalog.setval('public.inbox_id_seq', 2, true);
SELECT pg_catalog.setval('public.messages_id_seq', 12, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 1, true);
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 9, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 3, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 1, true);
SELECT pg_catalog.setval('public.records_id_seq', 3, true);
SELECT pg_catalog.setval('public.rules_id_seq', 1, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 3, true);
SELECT pg_catalog.setval('public.sent_chunks_id_seq', 1, true);
SELECT pg_catalog.setval('public.sent_files_id_seq', 1, true);
SELECT pg_catalog.setval('public.turns_id_seq', 3, true);
SELECT pg_catalog.setval('public.usage_id_seq', 2, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.commands
    ADD CONSTRAINT commands_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_once UNIQUE (schedule_id, due);
ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (turn_id);
ALTER TABLE ONLY public.hook_calls
    ADD CONSTRAINT hook_calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hooks
    ADD CONSTRAINT hooks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_in_order UNIQUE (session_id, "position");
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);
ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rules
    ADD CONSTRAINT rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sent_chunks
    ADD CONSTRAINT sent_chunks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sent_files
    ADD CONSTRAINT sent_files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sightings
    ADD CONSTRAINT sightings_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_by_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (id);
CREATE INDEX approvals_by_turn ON public.approvals USING btree (turn_id);
CREATE INDEX conversations_by_update ON public.conversations USING btree (updated);
CREATE INDEX firings_by_session ON public.firings USING btree (session_id, id);
CREATE INDEX firings_running ON public.firings USING btree (schedule_id) WHERE (NOT finished);
CREATE INDEX history_by_session ON public.history USING btree (session_id);
CREATE INDEX hook_calls_by_schedule ON public.hook_calls USING btree (schedule_id, key);
CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));
CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);
CREATE INDEX inbox_by_turn ON public.inbox USING btree (turn_id);
CREATE INDEX message_beginnings ON public.messages USING gin (array_to_tsvector(string_to_array(rtrim("left"(terms, 200000)), ' '::text))) WITH (fastupdate=off);
CREATE INDEX message_index ON public.messages USING gin (string_to_array(terms, ' '::text)) WITH (fastupdate=off);
CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);
CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));
CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);
CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);
CREATE INDEX records_by_session ON public.records USING btree (session_id, id);
CREATE INDEX records_by_turn ON public.records USING btree (turn_id);
CREATE INDEX schedules_by_due ON public.schedules USING btree (due);
CREATE INDEX sent_chunks_by_file ON public.sent_chunks USING btree (file_id, id);
CREATE INDEX sent_files_by_session ON public.sent_files USING btree (session_id);
CREATE INDEX sent_files_by_turn ON public.sent_files USING btree (turn_id);
CREATE INDEX turns_by_session ON public.turns USING btree (session_id);
CREATE INDEX turns_unfinished ON public.turns USING btree (session_id, id) WHERE (NOT done);
CREATE INDEX usage_by_time ON public.usage USING btree (ended);
CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();
CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();
CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();
CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();
CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();
CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();
CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sent_chunks
    ADD CONSTRAINT sent_chunks_file_id_fkey FOREIGN KEY (file_id) REFERENCES public.sent_files(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sent_files
    ADD CONSTRAINT sent_files_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
