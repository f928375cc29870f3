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
ALTER TABLE ONLY public.archive ALTER COLUMN id SET DEFAULT nextval('public.archive_id_seq'::regclass);
ALTER TABLE ONLY public.facts ALTER COLUMN id SET DEFAULT nextval('public.facts_id_seq'::regclass);
ALTER TABLE ONLY public.firings ALTER COLUMN id SET DEFAULT nextval('public.firings_id_seq'::regclass);
ALTER TABLE ONLY public.hook_calls ALTER COLUMN id SET DEFAULT nextval('public.hook_calls_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
ALTER TABLE ONLY public.records ALTER COLUMN id SET DEFAULT nextval('public.records_id_seq'::regclass);
ALTER TABLE ONLY public.rules ALTER COLUMN id SET DEFAULT nextval('public.rules_id_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN id SET DEFAULT nextval('public.schedules_id_seq'::regclass);
ALTER TABLE ONLY public.turns ALTER COLUMN id SET DEFAULT nextval('public.turns_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('4');
INSERT INTO public.approvals VALUES ('0482f39f', 'waiting', 2, '0c405f96e86650397e4738e770be89df4d24356879933ea9cc4671769efffa7f', '{"id":"0482f39f","sessionId":"waiting","turnId":2,"tool":"exec","args":{"command":"echo ran >> ran.txt"},"summary":"echo ran >> ran.txt","reason":"It runs outside the sandbox, with your rights.","expires":1800003600.0,"always":"The agent may run this exact command outside the sandbox.","wider":""}', '[["exec","echo ran >> ran.txt"]]', 'pending', 1800003600);
INSERT INTO public.archive VALUES (1, 'keys', 1, '\x7801b5586d6fdb3610fe2b84beac051ccfe930acd33e0c45bb0e05da62485214431d04b474b65853a4465275bc20ff7dcf5191ab37a3f3907d8915f178baf77beeee12576bf2497a773f4b0ae96fd652eb95ccb6498a274fb3846eb3429a0dd37cba4b1cfd55930fa04ffcde072a9334f9d3d6423a122ba7683d5f9a17c6efc835ffeafd5c7cf02482b5da0b6bf45ea8b5304439e5737141bed6c1c7dbb90c7286932fb86a5d4ececf93595292f7f2f071ab09dfab3d391c05ba851cc9c7c20a082e4241c2572cc796f6bfe2dcd8c0d44fdedb5d2a5e3b259e2d9efd74b6383f3bff512c9ea78b85f870f5f2e9d23cb9c24de60921752ef6d086a4d38a5c2a96091f663208e5f1a335e5e20fa5611197cf97c9d3e4fe1a82b06ed13a4696fc494732bf592b083b4b72f299535550d6e0e485d98bb575a50c7361d76b4f21155a199a89b3f762ed6c29c8e4b8053dc02ac0086ce9b0af98ad5d7da62cf0a9b315b9a0a2df401b8a0e950f4e994d0277361fe81c29136803dbdde3901da91ce590bbe1708db777c983063ba7024dabf012da05828b8485ab22e163099c59086862703da8dc2a3325f02c69e97ba253aec2b4e41754699941747819e2234cbef3e28bd435899d0a05626f3717ef6d3c9755054ff8c7d20c9fecf8a1d50a314abbc9f7906de2fd94157aba6be5c34dae383bfa71f716074222f43412eb7194baefc64b89589836fa3b9cb0b51dc5d07aa4d00e76c23c1c1055d76e2b242649331def9cb749cf7a3969a4dcb41aafe2d92359ee5bd947b7948d5c785990d6a81a75f02aa754182bbc34f9cade9e285566cb1217270df8c0bd7376cc862d979e053d0a6756440b72eaf463f0321e0a650497c653530b6dc7757ddbe6d020271ab29e5028db59ad51b34612bd43e59c89ccd6267088faba7c92595d97e6e98926a5dbcaa151c51a7f28d7ad841cf2472af4ae2087ca3eba3250aac3bea7d98e56376b0a5931d2ec021d08f95ea1759ea84aedf4b70562a291248df347a23cb89ddb33e4e59e7e4a73fbef6e2fa9b488986114be9619030e93c338a889e8e4e1d4500487494f032b991a80e853e2e517b6fbc122750574c36fd0fb371460bb16be8c5c8fb63dd92beebbe5d66705e5c06d23ed1050261540435eaa7cc6b9f69bd9a02b1473e16ded32d48d0f176f39d839070178c44e36f1738a53f82b1341029da407709cd0e9db269339e31e6e60f86910271e2a0960865f64570d68c50fdc6af8a136f85b809ebdcc06ddaaa9a2f6d529b80a8ad8fe3edb152eb7aa47dcca9889b9a86e613c0026f8329a6f42b9be632ab93337be5e21f1006446c107c34ba1add98868aad372e1887507c52252f592d303c94c77b51721c8ac6060d080d55382e048511b4813a97ad2e40a281d3177e3b74aeb91892e6a0379e259ba341b470c917fe71f447049d610268ccf768b48be4243042dff8377805267cd35f191d16bcb0547c0f680aa6705491d8a54bcb512b9d1d487580920d296c96a3446a7fe06ebcbc23a4051f0e029a3cd17d004278de76682cfb78f91e617c1f8264e211ae3528d0038b5d635d87b2a7bdca63b07b48d6560ea781da6be46b0b2697b234934e4c8d87dbb6266380c006cd41179d7e038a45b59567178ec0e864929b704eb0a2deb0d7726f9207df39b301aebcc91c9c63232e5ef09b902fe1000de9b5a19cf33dce06e7b34e4f1869b38503d8a05785508216bc406331a19ceeb119f091ad8ada3fe219870b78f62fab185e3235608c4998561d279d2eb3618111f9825e3d0e431f895e454b6e5fe3350744431305ab4b1e489a549151e2a45b94787a52d466c475f14268b11db11455feb5e9e8c349f4e9be31628ec8ea7e63897c70414b9853726dc3a74e7466166400449d1a42cba34655b0ccc60068e252c8b9979ac1ef8749d78c8e7912a47d2fbb82e60d57cbbae90f880326b720eab0c5e0a980c75087b816073b9172bcab867b1b085da14982c3146ce629909f035017cf8003acc9d0a100d158c7dc6a5621002ffcb570661d41a9a7db4e1111152a349d681fc3c60bb3212aa7b38e0854a20a1f783d1f1e4a842119d97dcd707ba7d3d1a3039b8acb17285014e64da7af27127b3e7bc7e670d1b9a233ee3f10e3135176f01bfad416cf0b8095873852d15a88ed8f511f8f643edd016a06bbf5efcab2e71a4867006e5366ea43c345e26715e382455908c439709c3bc3701f124cd447201c3d8f63815531c86e97750860df9aa46af4e85278a72186e871cb163a7c60f1d251f387ac77530b7f0eb32515a207850f957246b14f20a2a9570ec31651e206d2a46176301e0fec78d892b3fd69ab14b563ace8ebcc16bda22c3bc24fbe176013d9abedbdbda215e81370d468334b95bc6016e99f03a90978a313796c97d5cfe95166b035ecea13749f57db3ecc35a6d8635254f5f40c3ca5475b842833360f7f3f31f01f1ebd079757e0ec48b9a46794bb468360458b4e2064ee3472e09fb2eaca4d2c57cc157b0052cabd07d0bfc0c68f3f50d2f447857bb0046bdbeff07ad769215');
INSERT INTO public.archive VALUES (2, 'keys', 1, '\x7801b558db6e1b3710fd15625f9a00b2aaa457a80f459034458024286c0741111906b53bd232e2925b926b5935f41105fade5fec27f40c572b6b2f82abc27db1d64b7276e6cced0cef125769f2c9f46e3b4a72e9af1752ebb94c57c9144f9e4609dda6b9344bdef3e92e71f45b453e607fe2373e50914c935f6d25a42331778a16e3997961fc9a5cfdafde8cc5074f2258abbdb0466f845a084394513616e7e42b1d7c3c9dc9204758b9c151eb32727e9c8c9282bc97fb8f5b4df85ee5c96129d02df4483ee6564071117212be643d56b4f911ebc606defde4bd5d4fc56ba7c4f3c9f3efce26cfce9e7d2326df4f2713f1e1f2e5d399797289932c134aea4c6c600d49a715b9a99825bc98ca2094c78fd694895f9406222e1bcf92a7c976044c6ab5a4f7ca076902becd5b6bc054061dd2af6e27ac912c58234732bb5e28d8324aa45b32f84929438e25d6d98f030cdb6eaf0e64337c3bb1d70f48dcc1c27aefe160edd72ae4e2bdb50e1e4ab657c08f5d129d3aa057463e75aa0cca1aa8f5c26cc4c2ba4286b1b08b85a730155a191a89b3f762e16c21c864d00ff0c3c400dfb14d6153b2b976fe995206a574b62417540cb79dc5fb5d3e386596c033a93f70204099404bb87c8b458e3fe508a07eaa255ce1ed5d83ecdaa9400db46d135e02f540882c61116171e363299c5a2808b7df9bdc1833a4308263b7bfa53a652a0c6b7e4ea59629544770427d44f7175edc485d51ed5343eb311c1bd76559c213feb12cc32707ac4220d37af03d741b783f8442cb768dbcb9ce142775db696fb12024424fa31e3c8e51dbc37829100bc3a0bfc30aa3ed2826c7238576b003f070409487b8cd91982491a443c071de262df432d248b961335ec5b54742eea1eca35b4a7b2ebcc8496b548d2a7895d154182bbc34d9dcde9ea8556a8b02070701dc493f583b866123a585a047bd4ff38820a74e3b062fe2a2504670c93e35b5d02ddda16f8f54867a5b4b29b490b4d2a8593d8ddea1578c446a2b1338447d553c49adae0af3f44448e9b674e8afb1c60f14e2ba270d2cac7372a8ecbd954ebc1e886f59b6a6f9f582429af72c3b476744be97e8f8279a5239fdb042bca9a749edfc9e2a3bb733ab80be4c454e696effdded05151611d38dc2d732659e643280839a0802124e0d454818f434289ea9c0e33e255ede30ee7b44aa12a48cdfa0f72f2900bb8675f55c8fb63dd82bb687e5d6a73965a09b3deb1050662a40e2bc54d98873ed27b34457c8c7c2dbcaa5a81b1fcedf72b0730e82a789b5ace3e714a7f05706820436490fbe3b60d3c390c98c790f3730fcd444190fa5049fc42fb2ab02e5e3076e35fc5019fccdb19fbdcc80aed45051bb770a8e62476c7f9fed1c871bd323dd66cec4529814ee0dd81326f832c277b0b62f402dc794726dae7d3547e245feda2e81af01bc14da9aa588509d960b47d0ed148bb8ab959c1e4c66b8abbd0841a63913839a449f1204478a5a479bb8aba54da6c0a61173d77ea53473f13644e795813e716d3a334b474c917fe61f447041d61068f767bb42245fa221622fff8377a05267f531f191d96b23054b18494055cf72923ae453f1d64ae4465d1f6225804a2bde56a1313af53b445fe4d6818a42064f014dbe604f70d2786e26f87cf318f7fc2098dfc4e14963caab1000a7d6ba7a7ad8075f1360f7b3cd6e0e68163a50c7e380fa0ac1cad0b6469208640fec36ae7106ab954818d4def643c0b148b7b228e3cc7b38cf26855c11d0155a564bee4ccd6456ff26ccc60ec6df64699999f2f7849c837f0810ef65a58ce7d1b373b659eaca78c34d1cac1ec502b24a8490356289d1920ce7754fcec09edd98b8337f1f4c38db8ecf766c61f9080a8138b330033b4f7ad10423e20323701c9a3c06bf829c4a57dc7f3a86f67674408b184b0cf9eb3a5578a814c5061d9656b8197074a33059f4c4f676b4ad6ee549cff2e1b4398e406ed73c2e73e3af058bccc21b036eedba73a930332082a4a853165d9ad21506660883c402c86266ee9b073928e1fb21769fcf3d538ea4f7715b20aafe765522f161d1829cc30d0cdf6598147508d719c1667223e69472cf626573b5cc3159628c1cc53213e06b02f9c0ddc686e74e058a860ac63ee352d10981ffe52b9d306a80661f2d794484d66892557377d253ea70b1230b9540c2ee1de8787254a2888e0beeeb1ddbee973a42f62eab512e31c089545b4f3e5e256d38afdf59c34073c4a73cde21a6c6e22de8b735880d1e37416b2e71b9865d47707d04b9ed50dbb7855ea8fdab2e71a486700665365ea479583c4be2bcb04faa209987ce12a6796f02e2499a81e40287b1cdf2540c49e8a6dfde1806f255855e3d450653d4c3703be488ed3b357ee8e8f68ea3d75c07330bbfce12a5058207957f4eb242212f615201c71e33664769a7a277301600ee7fdc98b8f2e3363676c952d7b3637dd3c99777f1aa53e11aeeefbffefc03c61416e33f5fb2a1c748f5657d6987ebb1116e49798a022954a6acc2251a95416b7d3679fe2db87a150ede7dcdf7954ccd9b4d937ad2c73d2f9fd87de482706f85aba5e9643c997c030a886bbf321cbe050f0645b97fc3171b7c553cc11070b5fd07d346bca8');
INSERT INTO public.archive VALUES (3, 'waiting', 2, '\x7801b5586d6fdb3610fe2b84beac051ccf29d6adf3800e45bb0e03d26048520c431d04b474b65853a4465271bc20ff7dcf5191ab37a3f3907d8915f178ba7beefdee135769f2c9fcfe6192e4d2dfaca4d64b996e92399e3c4d12ba4b7369d64cf3e93e71f457453e803ef13b1fa848e6c99fb612d291583a45abe9c2bc317e4baefe57efa6e2a32711acd55e58a37742ad8421ca289b8a0bf2950e3edece6490139cdce2aa7519393f4d264941decbfdc7ad267caff2e47014e80e7224e736807d2e83d8410e270d5f337889b367e7763b17ef9d122f662f7e38999d9e9cbe14b357f3d94c7cbc7afb7c619e5de524981f04d459e440d269456e2e16091fa660ac3c7eb4a64cfcae34d070d974913c4f1eae2104eb159131b2e04f3a92d9cd4a41d04992914f9d2a83b206276fcc4eacac2b64980abb5a790a73a195a1893839172b670b4126c3ad523ab00a0080510ebb92d9dae5674a039f3a5b920b2ada0cb4216f51f9e09459273065fd81d6913281d6c0ed01876c44e52883dc35876bbcbd4f1e35d83a15685c85b7d00e685b5808668a844f25706a21a0898ef5a872a3cc98c093a4a1ef884e990ae3925f50a9650ad1616588bfa1dd375edc4a5d91d8aa90c3efb653716ee3b92c4b58c23f9566f864cb0e8d56f051da8ebe876c23efc750e8e8ae950f3799e2c8e8fadd190e8484eb6904d5d328f5d0f69702be300efa079c30da8ea26b3d916b073b020f3b44d9c66d89c02469c6fd9de336e9a0979146c88dabf12e9e3d11725f8b3ebaa37460c2cb9cb446d6a8825719cd85b1c24b932deddd9152a5b628707114c047eeadb34318365c3a087a24ce348f0872e8747df0321e0a6504a7c663430b25c7b56ddbc4502f266ab28e5048db69a591b306127d40e69c88d45626b08bfaaa78965a5d15e6f99190d25de950a4628edfa7eb464276f903197a9b9343661f5ce929d562dfd16c4bcb9b1585341f6876810a84782f51368f54a572faeb0231d14092daf803511ecd1e5047212f17e6638adb7f377b418585c7f4bdf0bd4cb9d93019c0414e44250fc7ba22388c5a1a7d92a9d00c7d4abcbc65dcf78854253a1b7e83dabfa600ec9ad665607a94edd15af1d04eb73ecd2943cf36d00e0e65e6427aa406954d38d67e316b54857c2abcad5c8abcf1f1e28c9d9d63100d8fd8cada7f8e310a7f65c449a093f4681a4774fa3a6432e3be870b187eea6e130fa54463865f445785d68a1fb8d4f04365f037073d5b9901dda8b1a4f6c528b80a8a58fe3edb252e37aac79e957b26e6a2da8971df30c19611be11e5ba8629e5d6dcf86a89c0432333703e002f85b6662d2254c7c5c201747bc922527582d3a39319af6a6f429069ce8d41ddac1ee30407925a4f9a48d59126531e2f5125fc46693d80e8a23290279ecd1766ed885be45ff9071e5c903584e9e2b3ddc093af501041cbffe01d5aa993fa9af883bbd7860b8ed0dba3553dc949ea90cfc59995888d3a3fc44c0091364c56a1303af537585fe6d6a115050f9e309a78014dc070e1b998e0f3cd63a4f949707f83218484c6a854c1018ecd7575ef3d163d6edd9e039ac2d2833a5e07d4d7705686b63392442007607771c5ccb01f0018d401791b701cd29d2cca3838b687c2a4901b02ba80a15a7365928fd2d7bf097763ad1932595bee4cf97b422ed17f0834deeb4a19fff3f06e73d4e7f11b177174f54816e055c285ac116bcc686438ae07328cd000b796fa7b67c2dd6e17d3f52d1c1f4021104716c651e749af1a67ac87d43834790c7e0539956eb8fef4401a50f4408b184b9e58ea50e1a152143b5458da60bc7674ab30590cd80e28ba5a77e264a0f978d81c4620b75b9e9a39226ac622b3b0c68859fbe65c2bcc0cf02029ea904595a674838119ccc0b100b2989987ea814fdb88fb781ea87220bc0feb0256f5b7ab12810f8d56e41cd618bc143029f210f602c1667227969472cd626173b5ce3159628c9cc43413606b42f3e103e830772ab468c8606c334e153d17f85fbed273a30668b6d19a4744488d225905f2d380cdca40a8f6618f17328184de8fa0e3c95189243a2db8aef774fb72d463b237598d7289014ea4da7af28277323b8eeb0fd630d0ecf1298f77f0a9a93843fb6d0d7c83c74db43557d85081ea00ae4fc0b7eb6afbb2005dbbf9e25f55890339842328b37123e5a1f12289f3c23ea882e43e7491709bf75b803f4933125ce8616c733c17631cfae1b75786817c57a156cf11c114e5305c0ed96387468d1f3a48de33f496977599855d1789d202ce83ccbf245921919750a980610f29f3d8d2cec5e0624c005cffb83071e6c74a3356c952c7d99137787559e4362f495fdecda0475d7791c8e3d40d5745ab693015cc93fb05560a715a5e24bc0ca434b7bc5e14af5fc72d236264913cc4256061b13ee0251d6a9454dfd64b3facd7265855f21486ae5899b20a57287406bc7f7cf51d5afd2ab45e9d9ea2f3456ea3ac219ad59b022c5b7103a7f1239784bd175653f3d97476fa3d5a48ac0dcbd07e8b3e1a2dce9737bc18e17ded0cbdeaf5c33f06fb92d0');
INSERT INTO public.conversations VALUES ('keys', 'Who has the spare key?', 'chat', 'telegram:7', '', false, '{"model":"openai/scripted","scale":0.95,"used":1030}', 1800000000, 1800000000);
INSERT INTO public.conversations VALUES ('waiting', 'Note that you ran.', 'chat', '', '', false, '{"model":"openai/scripted","scale":0.94,"used":995}', 1800000000, 1800000000);
INSERT INTO public.facts VALUES (1, 'The cat is called Pilchard.', 1798559898.7935398, 1798559898.7935398);
INSERT INTO public.hook_calls VALUES (1, 3, 'f30a442fa4615f3c43f8f559938ca6990475f14170ca4dbfa2f2a40a83518ec6', 'Noor rang.', 1800000000);
INSERT INTO public.hooks VALUES ('door', 3, '860079e19803c288d75adeb63210b23b51bf8059ccf0d1e7adb7d9adbe8fab33');
INSERT INTO public.messages VALUES (1, 'keys', 0, 'user', 'Who has the spare key?', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'who has the spar key');
INSERT INTO public.messages VALUES (2, 'keys', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c3x0","name":"read_file","args":{"path":"notes.txt"}}]}', 1800000000, '');
INSERT INTO public.messages VALUES (3, 'keys', 2, 'tool', 'The spare key is with Noor.
', '{"role":"tool","call_id":"c3x0","name":"read_file","text":""}', 1800000000, 'the spar key is with noor');
INSERT INTO public.messages VALUES (4, 'keys', 3, 'assistant', 'Noor has it. 🔑', '{"role":"assistant"}', 1800000000, 'noor has it 🔑');
INSERT INTO public.messages VALUES (5, 'waiting', 0, 'user', 'Note that you ran.', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'not that you ran');
INSERT INTO public.messages VALUES (6, 'waiting', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c5x0","name":"exec","args":{"command":"echo ran >> ran.txt"}}]}', 1800000000, '');
INSERT INTO public.outbox VALUES (1, 'telegram:7', '{"session_id":"keys","text":"Noor has it. 🔑","turn_id":1}', 0, 0, 0);
INSERT INTO public.procrastinate_events VALUES (3, 2, 'deferred', '2026-12-29 15:58:29.07298+00');
INSERT INTO public.procrastinate_events VALUES (4, 2, 'started', '2026-12-29 15:58:29.100842+00');
INSERT INTO public.procrastinate_jobs VALUES (2, 'lodger', 'turn', 0, 'waiting', NULL, '{"turn": 2}', 'doing', NULL, 0, false, NULL);
INSERT INTO public.records VALUES (1, 'keys', 1, '{"ts":"2027-01-15T08:00:00.000+00:00","sessionId":"keys","status":"ok","model":"openai/scripted","iteration":2,"userInput":"Who has the spare key?","response":"Noor has it. 🔑","logSummary":"Used read_file. Noor has it. 🔑","toolCalls":[{"name":"read_file","args":{"path":"notes.txt"},"status":"ok","result":"The spare key is with Noor.\n","origin":"native"}],"recoveries":[],"usage":{"inputTokens":2011,"outputTokens":15,"cachedTokens":0,"requests":2,"modelSeconds":0.016,"promptSeconds":0.0,"loadSeconds":0,"cost":0},"turnId":1,"seconds":0.0,"files":[],"answeredWith":null,"changes":[],"trusted":true}');
INSERT INTO public.rules VALUES (1, 'exec', 'uptime', 1800000000);
INSERT INTO public.schedules VALUES (1, '{"id":0,"task":"Feed the cat","kind":"reminder","when":"0 9 * * *","timing":{"first":1798621200.0,"crons":["0 9 * * *"]},"origin":{"session_id":"reminders"},"authority":{},"state":"active","due":1798621200.0,"timed":1798559901.143733,"source":null}', 1798621200, false);
INSERT INTO public.schedules VALUES (2, '{"id":0,"task":"Who has the key?","kind":"watch","when":"every 15 minutes","timing":{"first":1798560804.142345,"seconds":900},"origin":{"session_id":"reminders"},"authority":{"tools":["briefing","calculate","delete_file","dispatch_skill","edit_file","exec","list_dir","memory","move_file","read_file","search_files","send_file","spawn_subagent","web_fetch","web_search","write_file"],"tainted":true},"state":"active","due":1798560804.142345,"timed":1798559904.1590247,"source":{"kind":"command","target":"cat notes.txt"}}', 1798560804.142345, false);
INSERT INTO public.schedules VALUES (3, '{"id":3,"task":"Who rang?","kind":"hook","when":"POST /hooks/door","timing":{"first":0.0},"origin":{"session_id":"reminders"},"authority":{"tools":["briefing","calculate","delete_file","dispatch_skill","edit_file","exec","list_dir","memory","move_file","read_file","search_files","send_file","spawn_subagent","web_fetch","web_search","write_file"],"tainted":true},"state":"active","due":1800000002.0,"timed":0.0,"source":null}', 1800000002, false);
INSERT INTO public.sightings VALUES (2, '{"known":true,"text":"The spare key is with Noor.","digest":"275d66963549a650"}');
INSERT INTO public.state VALUES ('telegram.offset', '41');
INSERT INTO public.state VALUES ('deaths:2', '{"deaths":0,"if_it_dies":0,"overstays":0}');
INSERT INTO public.turns VALUES (1, 'keys', '{"session_id":"keys","text":"Who has the spare key?","route":"telegram:7","options":{"approvals":"deny"}}', 1800000000, NULL, '1', NULL, NULL, false, true);
INSERT INTO public.turns VALUES (2, 'waiting', '{"session_id":"waiting","text":"Note that you ran.","options":{}}', 1800000000, NULL, '1', '{"start":0,"iteration":1,"model":"openai/scripted","usage":{"inputTokens":984,"outputTokens":11,"cachedTokens":0,"requests":1,"modelSeconds":0.016,"promptSeconds":0.0,"loadSeconds":0,"cost":0}}', NULL, false, false);
SELECT pg_catalog.setval('public.archive_id_seq', 3, true);
SELECT pg_catalog.setval('public.facts_id_seq', 1, true);
SELECT pg_catalog.setval('public.firings_id_seq', 1, false);
SELECT pg_catalog.setval('public.hook_calls_id_seq', 1, true);
SELECT pg_catalog.setval('public.messages_id_seq', 6, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 1, true);
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 4, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 2, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 1, true);
SELECT pg_catalog.setval('public.records_id_seq', 1, true);
SELECT pg_catalog.setval('public.rules_id_seq', 1, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 3, true);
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
ALTER TABLE ONLY public.hook_calls
    ADD CONSTRAINT hook_calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hooks
    ADD CONSTRAINT hooks_pkey PRIMARY KEY (name);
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
ALTER TABLE ONLY public.sightings
    ADD CONSTRAINT sightings_pkey PRIMARY KEY (schedule_id);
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
CREATE INDEX hook_calls_by_schedule ON public.hook_calls USING btree (schedule_id, key);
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
