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
CREATE TABLE public.conversations (
    id text NOT NULL,
    title text NOT NULL,
    kind text NOT NULL,
    route text NOT NULL,
    model text NOT NULL,
    tainted boolean NOT NULL,
    context text NOT NULL,
    created double precision NOT NULL,
    updated double precision NOT NULL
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
CREATE TABLE public.messages (
    id bigint NOT NULL,
    session_id text NOT NULL,
    "position" integer NOT NULL,
    role text NOT NULL,
    text text NOT NULL,
    body text NOT NULL,
    created double precision NOT NULL,
    terms text DEFAULT ''::text NOT NULL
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
ALTER TABLE ONLY public.archive ALTER COLUMN id SET DEFAULT nextval('public.archive_id_seq'::regclass);
ALTER TABLE ONLY public.facts ALTER COLUMN id SET DEFAULT nextval('public.facts_id_seq'::regclass);
ALTER TABLE ONLY public.firings ALTER COLUMN id SET DEFAULT nextval('public.firings_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
ALTER TABLE ONLY public.records ALTER COLUMN id SET DEFAULT nextval('public.records_id_seq'::regclass);
ALTER TABLE ONLY public.rules ALTER COLUMN id SET DEFAULT nextval('public.rules_id_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN id SET DEFAULT nextval('public.schedules_id_seq'::regclass);
ALTER TABLE ONLY public.turns ALTER COLUMN id SET DEFAULT nextval('public.turns_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('3');
INSERT INTO public.approvals VALUES ('1ab4241d', 'waiting', 2, '0c405f96e86650397e4738e770be89df4d24356879933ea9cc4671769efffa7f', '{"id":"1ab4241d","sessionId":"waiting","turnId":2,"tool":"exec","args":{"command":"echo ran >> ran.txt"},"summary":"echo ran >> ran.txt","reason":"It runs outside the sandbox, with your rights.","expires":1800003600.0}', '[["exec","echo ran >> ran.txt"]]', 'pending', 1800003600);
INSERT INTO public.archive VALUES (1, 'keys', 1, '\x7801b5586d6fdb3610fe2b84beac051ccf6931acd33e0c45bb0e05da62485214435d04b474b65853a4465271bc20ff7dcf5191ab37a333907d8915913cdd3df7f61cef12576bf2497a773f4b0ae9afd752eb95ccb6498a274fb3846eb3429a0deff97c9738fabb261fb03ff17b1fa84cd2e42f5b0be948ac9ca2f57c695e1abf23d7fcabf773f1d19308d66a2facd17ba1d6c210e594cfc505f95a071f4fe732c819566e70d4ba9c9c9f27b3a424efe5e1e35613be577b72580a740b3d924f8515505c848284af588f2ded7fc3bab181773ff96077a978e39478b678f6f3d9e2fcecfc27b178912e16e2e3d5aba74bf3e40a27592694d4b9d8c31a924e2b72a95826bc98c92094c78fd6948b3f9506222e9f2f93a7c9fd1728c2b645748c2cf9938e647ebd56507696e4e433a7aaa0acc1ca4bb3176beb4a19e6c2aed79e422ab4323413671fc4dad95290c9710a76405400088c74d8572cd6aebe521678d5d98a5c50d16fd81b8ace2e1f9c329b04ee6c3ed0595226d006d8dd63911da91ce5d0bb91f0056fef92070b764e059a36e115ac0b0417090b57c58d8fa57066a1a089c1f560726bcc94c2b3a4dddf539d7215a635bfa04acb0caac3cb501f61f283173752d724762a1488bddd5c7cb0715d56153ce11fcb327cb2e387d62ac428ed26df43b789f75328f46cd7ca87eb5c7176f4e3ee1d168444e86924d6e31875df8d9712b1300dfa7bac30da8e62683d5268073b010f0744d5c56d85c42469a6e39df336e9a1979346ca4d9bf13aae3d1272dfcb3ebaa56ce4c2cb82b446d5a8835739a5c258e1a5c957f6f644ad325b96383809e083f4ceda310c5b293d043d0a675644043975fa317819178532824be3a9a985b6e3babe6d73689013cdb69e5228db59ad51b3461abd47e59c89ccd6267088faba7c92595d97e6e98990d26de5d0a8628d3f94eb56430ef923157a579043651f1d1918d511dfb36c47abeb3585ac185976810e847cafd03a4f34a576fafb0af1a69e26259516ee19bafc8dccb8bb9b1c9aa000a16d8653fd0e0993b08298981aece373e2e50d1bd9c41e1eea0a5482dfa0d16e2840d1962b8c70468f9c2cccf7dddae6b3827290a4917517542ac344255af8d5aefc5cc0a32615a0235eaa7cc6c1febbd9a02cb38b4e69ea2c67c20fb0447a70b3094bbe0f94cc995a708fc04f43eaa256e03ef84500d7602ffcc0d59c1f6a83bf05f6b36f19c62dec1d7ffc9b2b703422826380037f7792a3938faaeec16f44a407742577e6dad72b442d58c0289890a252686b362282701aa047701b645adcd58b6c0f1a30dd125e8620b382bb6ac3f44e71ef918a30d026eeea69932b505c407aedb74aeb114417b5813e712d5d9a8d23e6977ff08ff0b6246b08f4fcabdda27d5ca19b602fff8377e02167cd31f189a95f2b054b20c6e0796705491d8a54bcb31271dde47b8c7ba8b4e56d35ba8a53ff40f465611d781c643045e7caca08614f70d278aec4f87cfb18f7fc2a981c440aaf316bd4080026ffa720da10d7a9bc709b2e896eabf200ea781c507f412161687b7c3e023902bb8f2b08f7813d33a8a3ed5dc0b148b7b2ace2e4d59daa92526e09e80a2deb0dd70cf9a07df39b3095e90c61c9c632ade3ef09b942f31660ad9b5a19cf03d0e06cbb3494f1963b202831ca00645508216bc406030e191e24467226f600b78ef98760c2d93e05e8c716968fa01088330b9398f3a4d76d30223e3088c589c3636a2ac9a96ccbfd6460e868c700b488b164badfa40a4f64a2dc8b1dd116f3a9a31b055a3e123bdad1b7ba972723cba7d3e6380285ddf1c81987da988022b7f0c6845b87eedc28106e4490144dcaa2eb52b6c5b40961905802590c9c63f320a7ebc4433e8f4c3992dec76d81a8e6db7585c4c73cbd26e7700fc013b5c950873054079bcbbd585126390ca16ca13605c632cc60b35866027c4d20133e601f8636057e830ac63ee352310881ffe52b83306a81661f6d78be82d6687f75203f0fb89a1829d55d1cc8422590b0fb01743c39aa5044e72577ec816ddf9606420e2e6b50ae30fd884c5b4f3e5e68ec39afdf5bc34073c4673c1b21a6e6e21db8ab35880d9ed5821557b8e2c1ae23b83e82dc7ea81dda026cedd78bffd4258ed410cea0dcc6eb1c0f8b974924db87a40a9279e532618af636209ea499482e1015db2ea74cee70bdd4a6652361987e076318c8d7357a752a3c51d4c3703be4881d3b357ee8e8f681a3775c07730bbf2e13a5058207957f45b24621af605209c71e33e6818ea66274301600ee7fdc98b8f2e34e3076c94ac7c18bafbf9ab6c85c2ec99edf2e6047d3777b575e8857304903aa9f2677cb38fd2c13be4be31bb9981bcbe43ede9c95163337df6ca13749f5637353863b299078bef563aaa94c55872b34380371bf3c7b01ca5e87ceabf3737059d434cadb4d8b66bcc62d254e60357ee492705984fb9c74315f2c9e835ae0aead0addb760c6a036dfde6006f872ff2f579f4c3a');
INSERT INTO public.archive VALUES (2, 'keys', 1, '\x7801b558db8edb3610fd15422f4d00afeb24bdc57d2882a429022441b1bb4150c48b052d8d2dc614a992d47add853fa240dffb8bfd849ea12caf75315203db97b556244733676e677897b84a934fa677db51924b7fbd905acf65ba4aa678f2344ae836cda559f29e4f7789a3df2bf201fb13bff1818a649afc662b211d89b953b418cfcc0be3d7e4ea7ff5662c3e7812c15aed85357a23d44218a28cb2b138275fe9e0e3e94c0639c2ca0d8e5a9791f3e3649414e4bddc7fdc6ac2f72a4f0e4b816ea147f231b7028a8b9093f025ebb1a2cd4f583736f0ee47efed7a2a5e3b259e4e9e7e7f367972f6e45b31f9613a99880f972f1fcfcca34b9c649950526762036b483aadc84dc52ce1c55406a13c7eb4a64cfcaa341071d978963c4eb6236052ab25bd573e4813f06dde5a03a632e8903ebb9db046b2608d1cc9ec7aa160cb28916ec9e027a50c399658673f0e306cbbbd3a90cdf0edc45e7f41e20e16d67b0f076bbf562117efad75f050b2bd027eec92e8d401bd32f2a9536550d640ad17662316d615328c855d2c3c85a9d0cad0489cbd170b670b4126837e801f2606f88e6d0a9b92cdb5f3cf943228a5b325b9a062b8ed2cdeeff2c129b3049e49fd810301ca045ac2e55b2c72fc294700f5532de10a6fef1a64d74e056aa06d9bf012a8074264098b088b1b1f4ae1d44241b8fddee4c6982185111cbbfd2dd529536158f3732ab54ca13a8213ea23babff2e246ea8a6a9f1a5a8fe1d8b82ecb129ef00f65193e3960150299d683efa1dbc0fb21145ab66be4cd75a638a9db4e7b8b0521117a1af5e0618cda1ec64b81581806fd1d56186d4731391e28b4831d808703a23cc46d8ec42489241d028ef33669a1979146ca0d9bf12aae3d10725fca3ebaa5b4e7c28b9cb446d5a88257194d85b1c24b93cdeded895aa5b628707010c09df483b5631836525a087ad4fb348f0872eab463f0222e0a650497ec53530bddd21dfaf64865a8b7b594420b492b8d9ad5d3e81d7ac548a4b6328143d457c5a3d4eaaa308f4f84946e4b87fe1a6bfc4021ae7bd2c0c23a2787cade5be9c4eb81f896656b9a5f2f28a479cfb2737446e47b898e7fa22995d35f568837b53429a8b0704fd7e5af65caa4c464d0040508dd3e9cea77481884157cca54204d9f122f6fd8c83af6f050956040fc068d7649018a3614a787337ae46061de1ed6369fe69481dbf5ac3ba74219e657d1c2cf76eec7021e35530116e5a5ca461cec3f9b25ca32bbe894a6ce7206fc004ba407a51cb0e4cb40c98ca905f708fcd45c346a05ca865f04700556c50f5ccdf9a132f89b633ffb96615cc1defec7ef5d81a311111c031cf8bb961c9d7c94c9d65eeb7b22d202ba946b73edab39a23692bf76fd788d1495425bb3141184d3003d825b27d3e2ae56647bd080e196f0220499e6dc556b067a8a7b8f54848e3671574b9b4c818a02d26bbf529a896c1ba2f3ca409fb8369d99a523e697bff08ff0b6206b089cf5b35da17d5ca29b602fff8377e02167f531f191a95f23054be0f3e0796739491df2a9786b25e2bacef718f75069c5db2a7415a7fe80e88bdc3af038c8600acd959511c29ee0a4f15c89f1f9e631eef9513039889387c68854210078663905d19a7aef23ac690ff783c18e44370b1da8e371407d8542c2d0b6f87c04b207761bd738c0d44a20f657fd6a71083864d1ad2cca38301e0e8349215704748596d5926b4633d6d4bf09539983d931595aa675fc3d21e768de02ac755929e3796eeb9c6d96ba32de70070425461980ac1221648d58622e23c383444fcec09edd8cb5337f1f4c38db8ecf766c61f9080a8138b330403a4f7ad10423e203f3639c383ca6a6829c4a57dc4f3a86f67674408b184b4cc8eb3a55782213c546ac895618ab1ddd28d0f29ed8de8eb6d5ad3ce9593e9c36c711c8ed9a67cd388bc7041499853706dcda75e75281702382a4a853165d97d215a64d0883c402c862e0ec9b0739a8d3fb09709fcf3d538ea4f7715b20aafe765522f1314e2fc8395c5ff045804951877017106c2637624ea9e43084b2b95ae618cb30838d629909f035814ce06260c3439b02bf4105639f71a9e884c0fff2954e183540b38f963c5f416bb4bfaab978e82975b8d891854a2061f70e743c392a5144c70577ec8e6df74b1d217b97d52897987e44aaad271fef61369cd7efac61a039e2539e8d105363f116dcd51ac406cf6ac18a4bdc4c61d7115c1f406e3bd4f66da1176affa94b1ca9219c41998db7501e16cf9248b6f7491524f3ca59c214ed4d403c4933905c202ab6599e32b9c3ad589396b5846efaed8d61205f55e8d553e189a21e86db21476cdfa9f14347b7771cbde63a9859f87596282d103ca8fc7392150a7909930a38f698313b3a3a15bd83b10070ffe3c6c4951f5799b14b96ba1ebcea6b42bef98af7840a7758fffcfdd79f30a6b0989df9860a3d46aaafeb1b2fdc2d818cf3a523333f65ca2a5ca25119b4d6e7df3d07f5aec2c1ab6ff8ae8f9976b367524fc9b823c58127bb6f5c10ee7c702d339d8c2793676008b8322bc3e15b105c3094fb37a0f257db7f01d08776ac');
INSERT INTO public.archive VALUES (3, 'waiting', 2, '\x7801b5586d6fdb3610fe2b84beac051ccf2dd0bd684087a25d87026d31242986a12e025a3a5bac295223a9385e90ffbee7a8c8d19bd119c8bec48a489eee9e7b7b8eb789ab35f924bdbd9b2585f4576ba9f54a66db24c593a75942375921cd86f77cbe4d1cfd5d930fd89ff8bd0f542669f297ad857424564ed17abe34af8cdf916bfed5fbb9f8e449046bb517d6e8bd506b618872cae7e29c7cad838fa77319e40c2bd7386a5d4ececf93595292f7f2f071ab09dfab3d392c05ba811ec9471b20be9041eca18793868f19bcc4da938f76978ab74e89e78be73f9e2d9e9d3d7b21163fa58b85f874f9fae9d23cb92c48b03c28a8f32881a4d38a5c2a96092f6610ac3c7eb4a65cfca134d070f97c993c4deebe4009b62b226364c99f7424f3abb582a2b324279f395505650d565e99bd585b57ca301776bdf61452a195a19938fb28d6ce96824c8e53957410150000a31cf6158bb5abaf94055e75b6221754f419f686a2b3cb07a7cc26812b9b0f74969409b4016e775864272a4739f46e247cc1dbdbe4de829d5381a64d780deb80b68587e0a6b8f1b114ce2c143431b0ee4d6e8d99527896b4fb7baa53aec2b4e6e754699941757819ea6f69ff9d17d752d724762a1488bbdd5c7cb4715d56153ce11fcb327cb2e387d62ac428ed26df43b789f75328f46cd7ca87ab5c7166f4e3ee3d168444e86924d5e31875d78d9712b1300dfa07ac30da8e62683d5268073b010f0744d5c56d85c42469a6e39df336e9a1979346ca4d9bf126ae3d1272dfca3ebaa16ce4c28b82b446d5a8835739a5c258e1a5c957f6e644ad325b96383809e0bdf4ceda310c5b293d043d0a675644043975fa317811178532824be3a9a98596e3babe6d73689013cdb69e5228db59ad51b3461a7d40e59c89ccd6267088faba7c92595d97e6e98990d24de5d0a4628d3f94eb56430ef923157a579043651f1d1918d511dfb36c47abab3585ac1859768e0e847cafd0364f34a576fadb0af1a69e26259516ee19bafcadccb8b39b1c9aa000a16d8653fd0e0993b08294981acce373e2e5351bd9c41e1eea0a3482dfa0d16e2840d196278c70468f9c2ccc77dddae6b3827210a49175e7542ac324255af8d5aefc5cc0a32615d22337553ee360ffcd6c5096d945a734759633e10758223d78d98425df064ae64c2db847e0a72174512b701ffc22806bb0177ee06ace0fb5c1df02fbd9b70ce316f68e3ffee00a1c8d88e018e0c0df9de4e8e4a3aa7bf08188f480aee4ce5cf97a85a8050b18051352540a6dcd4644104e03f4086e834c8bbb7a91ed4103a65bc2ab10645670576d98de29ee3d521106dac45d3d6d72e5f11225d66f95d62388ce6b037de25aba341b47cc2f7fe71fe16d49d610a8f957bb45fbb84437c15efe07efc043ce9a63e24fa67ead142c811883e79d1524752852f1de4ac47593ef31eea1d296b7d5e82a4efd03d1178575e07190c1f49c2b2b23843d01ccdc7325c6e7dbc7b8e717c1e4000c9e84c69c51230098c19f8268435ca7f2c26dba24baadca03a8e37140fd058584a1edf1f908e408ec3eae20dc07f6cca08eb67701c722ddc8b28a535777a24a4ab925a00b18ea0dd70c79af7df39b3095e90c60c9c632ade3ef09b942f31660ad9b5a19ffebf86cbb3494f18e3b202831ca00645508216bc406030e191e24463a4cec016e1df30fc184b37d0ad08f2d2c1f41211067166639e749afdb606c26bc3871784c4d2539956db99f0c401aed18801631964cf79b54e1894c947bb123da62367574ad40cb4762473bfa56f7f26464f974da1c47a0b03b1e3939231ac122b7f0c6845b87eedc28106e4490144dcaa2eb52b6c5b40961905802590c9c63f320a7ebc4433e8f4c3992dec76d81a8e6db7585c487456b720e77003c519b0c75084375b0b9dc8b156592c310ca166a53602cc30c368b6526c0d70432e103f6616853e037a860ec332e158310f85fbe3208a31668f6d186e72b688df65707f2f3806b899152ddc5812c540209bbef41c793a30a45745e72c71ed8f6b03410727059837285e94764da7af2822f34f69cd71fac61a039e2339e8d105373f11edcd51ac406cf6ac18a4b5cef60d7115c1f416e3fd40e6d01b6f6ebc57fea12476a0867506ee3758e87c5cb2492ed435205c9bc729930457b17104fd24c2417888a6d97532677b8e26ad3b291304cbf83310ce49b1abd3a450653d4c3703be4881d3b357ee8e8f681a3777cd3955bf87599282d103ca8fc2b92350a7905934a38f69831f7743415a383b10070ffe3c6c4951ff781b14b563a0e5e7cfdd5b445e67249f6e266013b9abe8b421e4756842a48a401cb4f93db25e6f1386a2e13be49a3acb07c37275ebe8c5774c8916572176fd04a8bd99b6fb8d0a3a4fabeb931c3dd14c83cdffc31e554a6aac3251a9d81ec9f9fff08ea5e87ceab67cfc06951db286f372d9a311b37953881d5f8910bc2a511ee75d2c57cb1f8011403776e55e8be054306c579788359e0cbddbf98404cf3');
INSERT INTO public.conversations VALUES ('keys', 'Who has the spare key?', 'chat', 'telegram:7', '', false, '{"model":"openai/scripted","scale":0.95,"used":973}', 1800000000, 1800000000);
INSERT INTO public.conversations VALUES ('waiting', 'Note that you ran.', 'chat', '', '', false, '{"model":"openai/scripted","scale":0.94,"used":938}', 1800000000, 1800000000);
INSERT INTO public.facts VALUES (1, 'The cat is called Pilchard.', 1798232449.539621, 1798232449.539621);
INSERT INTO public.messages VALUES (1, 'keys', 0, 'user', 'Who has the spare key?', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'who has the spar key');
INSERT INTO public.messages VALUES (2, 'keys', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c3x0","name":"read_file","args":{"path":"notes.txt"}}]}', 1800000000, '');
INSERT INTO public.messages VALUES (3, 'keys', 2, 'tool', 'The spare key is with Noor.
', '{"role":"tool","call_id":"c3x0","name":"read_file","text":""}', 1800000000, 'the spar key is with noor');
INSERT INTO public.messages VALUES (4, 'keys', 3, 'assistant', 'Noor has it. 🔑', '{"role":"assistant"}', 1800000000, 'noor has it 🔑');
INSERT INTO public.messages VALUES (5, 'waiting', 0, 'user', 'Note that you ran.', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'not that you ran');
INSERT INTO public.messages VALUES (6, 'waiting', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c5x0","name":"exec","args":{"command":"echo ran >> ran.txt"}}]}', 1800000000, '');
INSERT INTO public.outbox VALUES (1, 'telegram:7', '{"session_id":"keys","text":"Noor has it. 🔑","turn_id":1}', 0, 0, 0);
INSERT INTO public.procrastinate_events VALUES (3, 2, 'deferred', '2026-12-25 21:00:50.655231+00');
INSERT INTO public.procrastinate_events VALUES (4, 2, 'started', '2026-12-25 21:00:50.665878+00');
INSERT INTO public.procrastinate_jobs VALUES (2, 'lodger', 'turn', 0, 'waiting', NULL, '{"turn": 2}', 'doing', NULL, 0, false, NULL);
INSERT INTO public.records VALUES (1, 'keys', 1, '{"ts":"2027-01-15T08:00:00.000+00:00","sessionId":"keys","status":"ok","model":"openai/scripted","iteration":2,"userInput":"Who has the spare key?","response":"Noor has it. 🔑","logSummary":"Used read_file. Noor has it. 🔑","toolCalls":[{"name":"read_file","args":{"path":"notes.txt"},"status":"ok","result":"The spare key is with Noor.\n","origin":"native"}],"recoveries":[],"usage":{"inputTokens":1897,"outputTokens":15,"cachedTokens":0,"requests":2,"modelSeconds":0.006,"promptSeconds":0.0,"loadSeconds":0},"turnId":1,"seconds":0.0,"files":[],"answeredWith":null,"changes":[],"trusted":true}');
INSERT INTO public.rules VALUES (1, 'exec', 'uptime', 1800000000);
INSERT INTO public.schedules VALUES (1, '{"id":0,"task":"Feed the cat","kind":"reminder","when":"0 9 * * *","timing":{"first":1798275600.0,"crons":["0 9 * * *"]},"origin":{"session_id":"reminders"},"authority":{},"state":"active","due":1798275600.0}', 1798275600, false);
INSERT INTO public.state VALUES ('telegram.offset', '41');
INSERT INTO public.state VALUES ('deaths:2', '{"deaths":0,"if_it_dies":0,"overstays":0}');
INSERT INTO public.turns VALUES (1, 'keys', '{"session_id":"keys","text":"Who has the spare key?","route":"telegram:7","options":{"approvals":"deny"}}', 1800000000, NULL, '1', NULL, NULL, false, true);
INSERT INTO public.turns VALUES (2, 'waiting', '{"session_id":"waiting","text":"Note that you ran.","options":{}}', 1800000000, NULL, '1', '{"start":0,"iteration":1,"model":"openai/scripted","usage":{"inputTokens":927,"outputTokens":11,"cachedTokens":0,"requests":1,"modelSeconds":0.006,"promptSeconds":0.0,"loadSeconds":0}}', NULL, false, false);
SELECT pg_catalog.setval('public.archive_id_seq', 3, true);
SELECT pg_catalog.setval('public.facts_id_seq', 1, true);
SELECT pg_catalog.setval('public.firings_id_seq', 1, false);
SELECT pg_catalog.setval('public.messages_id_seq', 6, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 1, true);
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 4, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 2, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 1, true);
SELECT pg_catalog.setval('public.records_id_seq', 1, true);
SELECT pg_catalog.setval('public.rules_id_seq', 1, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 1, true);
SELECT pg_catalog.setval('public.turns_id_seq', 2, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_by_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
CREATE INDEX approvals_by_turn ON public.approvals USING btree (turn_id);
CREATE INDEX conversations_by_update ON public.conversations USING btree (updated);
CREATE INDEX firings_by_session ON public.firings USING btree (session_id, id);
CREATE INDEX firings_running ON public.firings USING btree (schedule_id) WHERE (NOT finished);
CREATE INDEX history_by_session ON public.history USING btree (session_id);
CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));
CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);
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
CREATE INDEX turns_by_session ON public.turns USING btree (session_id);
CREATE INDEX turns_unfinished ON public.turns USING btree (session_id, id) WHERE (NOT done);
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
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
