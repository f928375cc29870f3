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
INSERT INTO public.alembic_version VALUES ('2');
INSERT INTO public.approvals VALUES ('df66b2b5', 'waiting', 2, '0c405f96e86650397e4738e770be89df4d24356879933ea9cc4671769efffa7f', '{"id":"df66b2b5","sessionId":"waiting","turnId":2,"tool":"exec","args":{"command":"echo ran >> ran.txt"},"summary":"echo ran >> ran.txt","reason":"It runs outside the sandbox, with your rights.","expires":1800003600.0}', '[["exec","echo ran >> ran.txt"]]', 'pending', 1800003600);
INSERT INTO public.archive VALUES (1, 'keys', 1, '\x7801bd596d8fdcb611fe2b84be3801ee76cfae03079b0f45e1a6ad8122286c0741d1350e5c892bd14b910a499d6e73b8ffde6748692571b5e75ce0f68b6f2d9233c3797d66f890d95609976d1e1eafb28abbdb3d576ac7f343b6c12f27ae32719f575c97b4e73f0f9915bfb6c279eccfdcd17951679becdfa665dc0ab6b352ec575bfd17ed3a61e37fd571c57e768271e68d51cc6875645d2534f395603d31a685281cd6c48a7d14f79e493decb7c2b50a1f1c2bb8e757d87907ca5c33630b6157d955560be7f8493aa304046a9db058f2a085fffd5219869b058eae21410fe2f867ac6be369f7373f996ec3fe66257b75f3eacdf5cdcbeb97dfb19bef373737ece78f6fbfddea6f3e4256a2893ba8821d715dc1ad92c26ed836a3c59c071973e84e14ec5f524165b6586db36fb3c74f1004578fead3bc269656f0e2762f21ec555608975bd978693456de63852e4f6aa00d2b66f67b27027952d95e5ae79992d015cee23620e885250366fed81071b3fb2c724fabd634c27a19cc8bbdbe9aec72de4a5d66b07a64305992da8b121a7cc42299485a51c0f891c2277c14f7bc6e82d74c3d22eb2aa8a130c2b14671bdf2b882e341d3dc9641c22843362c1387894b65ca98036b9b60a9c658cf745befa076f287a659430d1e32bb95d412d74b889eed488843179a95e4bc6e95bb3b385101352bc56a018f34e463b9a9492767a4c75390180a78c87a3b76567ab16cc8b7b0b117f05366e0b26123ec1a4cfab50c971b184a8758ec4d3f1875c97057d9b0ff09133a7e27d80bf2e36804150cf0028ecff2ca201ac9aae70a9aad0d6c36594a67ab538bd7fc40b981d4c2e090cdba41ea810d56358c43eea424ecc576c6e05fb218e5119b57e72224a7b16194e33a12d8eaeb783ac831b5a328a45f36e37b0167cd6147047e08ca4efa0a69a88b492a86e88f75e38f610b9c50e8c27dbdd85488bc53640fe645ea12ddc2f765b3437468834e3c61788498d477f0e610b631e3534e2cf8918cffa1d5f875aef5f10cd688d1268b877a8e9bac3ff9388f745e144cc177a5425e36c1d7a037e43ad670eded71d9cd666b91db894f4f2d0950729fdb42523598e7d97f6221b0250bbade9820198bca57c8abb8f0e53c29f32af83cca9a61ef509dee0415a424a3add2687195e962ba8af50646a39ad054c61bc7f641fc73327139a5857487b328865c1f7d8590633031556d0460dbb835882d8834594d342dee457ea6e5f72d557257519a4572ad11c12868ad77b2101b3800651bba81c3c2cedc3f376c7a920b9100678c5c266b4822e01852d0acac0d549e888ea0f716462ba43b3080086404285089bd9f2a69a0b4c98a3dbbaed83a557a5791e50fc26aa1880014ef58cd73e81f68a8d51a765826d852c561d7a1284f4b666e5a1d1d99304174e43c07265a2933ad64a3685dceae15e3e3a62434ad08ac0acbf73e2403c4e75e6aae92981c29d6776cdc3d6e4d4aa5d8ddee850fa97b1e8a3de4e9c40ec15f3e1bd7b4564d8c3ca4c82415d2a627ec3b2297cafbc66dd6eb1ee2ac8c2dd77bfe6b0a6402d3ecc2e6d4ea01790c0435b0dc147a90fb57007d64be49ec2e33c0e19478097af00c2253524e430a25b170851d3c6035b085b5d6cdfacd22874b7be706ac456d2c9580b9f53e500cef794ef57987a00b921058fe8139a064b83b44abc3951b0ef9505a00c040e6393916e4033c4e2b21522c20226153022e201a59e247dba061a02f7b58105a23e3c77e20a58185504acebe232e2e65702ba00d42a601a3d447b693c031cae407a4b922e486d7dfbf7a09f6434a1f6e3008daf726978f26517910a2a12a05805aa0621446bff0e8423c034e3e7c99cfd989847c0c0059b08e92f171624a6be0518a2cd709719826a7f14ac1ce10a2bf141d49dd14172d8f35e5bc9f00ec2b2a004c9bee0a709f0c1514b9748d931d4785a5745256d1e20c1c615706a401d8ea9668f7ae71927bba7deefb2eaf44813e195412efa768461f4b66813b00ed7f36bb55e87037a7487881deb6d3ac43cf4a559abc061796f5b3531d35ce0bb90e17e00e0dfb9907c3fdbe1838d00f6e4538097f22eec38f862384f197fa6f74acf4a3461f433f5a8d7f51b780c38f21ac80d71740ea189a8376700ccac1bf1da732401129a707c7b6f3c9c0a30040c2432cbcfe8ec2a1f5287ba851245fd06cce09ee0d81177596cdb663396a2c9b1d4a62c2e8010023cc5e37356b082581f598e7007f8dcc492d09bbf4ecc8916c3f1c4b18d26ce3887b5882010c4cdf3068bfe656628022350124eaa9c983824d129ee7c747ae0b74d2b089d86430d605643af853749844fe9ceb1cb8866e5810b647ce18c84d3474227172a9de16fd19c805d738b5d8005b9dbe75ed0ed000bd6e1a80ff884da132d058482a448cdc81a3aa2a8c3f9e5b6a2e84125c723a0a09bb20e6a5024188fe24022ba9c3b1a62d4331449d2807b41e8c29ac3598e08c4ed42b240023017418fbe31eed4f4fd3e5ad08a312d27a2474d63614428992922c4000aa2e3957c8409da1e1128647515f131d0f9ed50bf2369c8bd1e5c75313ee049041f308804c1449849911d1dc2df7d71fa8ed1b0600b1110c9336cceb30e5e3dee3fa350cff5c335e987625660cbb9e30a323e910f1344ab070dc5553ec2776eac759b3d5c779a3fb8e75686849c1056a803298eed16cd0bbb5e3683c57cdd2bce96cc75c9b6842c039af6edd412a7516127dd3456b9bad2ead107ec3fe4e7f9833b5a031eb567f360774601fa931e3a85907fa8611c17520b961bfd0608b269dd609b5c796f01d7b00ec90a5ae815895af360ce3119ad3d1bdaea028428801ea519f44bb63fafa0dac3e0c3f418c6a39d5ca303dd9926ab55370500834fc0c7b7e60a1152167c540b16cff40771007754b95b11f493e3d390bc79f709030bf8283288ee09e7846648b7a77188b4396665c1f623b5532e208a93f0c0cd161022558991fa6d9a1a77db2d6896d76762871468ad2d07502e4053bc229938eb3273e33f3c820bd01ec0b7141b26d603b9809b10f0fc087580b681aee0dcd907622274811da13893cd8a18cbbabd809e17e02ed83f3d877c7155028cd1f096e52d40fb968906cf0a3d35298c07f75c614729fd0505018cd66f721a0c07c0e04e7f185b1faa980f53e30df3e0d3cd0ba3050bfe45d512567fe541a02a3c4af8728984596add46e86da83df67c3526ad177c8752d6033d98ab306f31b4099128f198240c949e70fbd59b2853df3643575d3b90e2ee498cbeaf883f1d26beb4bc1d18fa2216f4c761167e1b50a7e88472b2bee2446a8a33ff664d166cc77ccaf9f06d25c054fa6cfcb8af81d717cc94524700941589a392083a3180934ad68f1a6a3a8f35ba6f57c1284f31b5d4cf3976ff3ff4c22bd5afe27a92a49b665af6aaa5ec364a66f579249dae049b197098b73273a15482871aeeedf552f2f6417f2228c9fe939935afe2ddeef681e3c1408cf69e6b2cda8d37ae79196b95ec82368da30c18ecb1bea7bcf28a419e6741902457f6d816336a846016ce05d05c080c2e9dc0303a38bdb13dd8ff3bc6d26159e230506533bc15b24b70657aa3107be74991f75896e18429d1d0c414035815e3f291be2d13c00ca461da9fba6e7ae582aa8afcdf23fdddfe01e7dddc273e00902c3e0e8aab5c7e6ec611bde55b719bd25d38b747862db668fe1e5b8c63409e3cd8c46885caee34b315e6331e0a2576fe22a75d3fa8f48fa1ae4debc791946df934f2ff125078a16c5b0e926f632f4129a6db01a987c1080b1053edcac6e5e87b7633c6a4d3f62480094377e79241ffd2f1d8e20b6');
INSERT INTO public.archive VALUES (2, 'keys', 1, '\x7801bd59dd8edbb8157e154237d90566ec499a4502ef4551a4db3640111449168b622718d0126d2996482d498dc61dcc4314e87d5fb18fd0ef2325ebc7f6646791f626e388e43987e7f73b87f7896d4ae592d5fdc345924b77b39165b996e92e59e197531789ba4b73a9b7dcf3f37d62d52f8d721efb13b7775e55c92af9bb6984b44aac6da1368b6bfd07ed5a65e37fcbfd42fce89490c21b530aa3cbbd6873a585cf95e88809ad54e6b0a616e2a3baf3a2d0fd7eab5c53e2831399f4f2023b6f41596a616ca6ec22b9482ae59c3c48674a05811aa72c963c68e17f3fe546e06681a3ab29e84eed7f8f756d3c777ff3ceb42bf1275b8817572f5e5d5e3dbf7cfe9db87abdbaba123f7e7cf3edb5fee62364254ddca1ccc41ed755d29685b22b719d70319541c614ba5399f85b514265365b5c27df260f17505a144b3a57382fb5076f6e8d1a2d32c890feeeee8a12c98a125925b39b4d81bb5c24d26e699da4963ec71265760b8f8b3d3c7c1ad1a6763bb2375fa0d8a985721fd4410db785cfc53b632c4c983c7c82fe4033ca7842ae4cb9d416b52f8c8658ef21316d46eb51f085309b8d53412bb4f4a6b0ce8bb2808921258c808b7a65c3cdfcbee6a5cdfab34aa99ada9a5a595f04afecee7d9f74bb9cb785de42ab496440d5744b85f66a0bc33f60919e555805d5fe1c294057f06459d5c1d9c78e9cb439ac9719e5445d4a4ddd0a278383cc74df2f93c3281292d2989d68eae060b5b15ee8a65ac35be8c675bd841a3c64768b4217c7063dda31230e5d68b165ccb945ea6ee1fb19d45c96a252082443c3a5a6a24e8e7c6538d53b4b67c7d6165ef50e3635e41bf89e57082f6110696123ec1a4cfab50c971a180a413058ae37ea29c32154bafd8f98d0c95b259e31a6a211ca608067885791e606492444cc9182266b3d1b04e38c0ec3616af14aee98d2a8160187ac973532266cb0a8601cba53894077626d0cfea5c598fe6c9a1fdb68761a1b06392e23816b7d194f0739a085fb3e4fa8acf0a7cdf85ec15953d811f92a0465086eadda985b6388fe50d57e1fb6c00995cedcd78bcd12917708ccdebcc86faa3df1fdb4d9213ab4c1138f181e2156e85b787308db58a898ca33b9a7f13f341abf8eb53e9cc11a19ad9278a8e3b84aba9333bbcb2c13257cb728514e4cf035e80db94ed448eb767fdacd266b91db814f476d16a0749f9bac60119b86e75fb110d8d282ae332648c65af815f22a2e7c3e4f16691e7c1ed5d888b728aab78a7574962617f36871b96963ba8a651246634da873e38d139b20fe3199b83ca7857487b3a8e152ef7d8e90133031c10602b0a9dd12c44e88345a9d695adda9f448cbef1b02109733cd22b956886014b4c6bb22532b3800b30d6fe0b0b036774f0d9b8ee489488033462ea3352411700c296852d67a2a8f4447d07b03a36585dbb1d823234081a5daf8b1927a4aab24db88cb5c2ce74a6f735a7ea7ac56250940f14e543285fe01e21aad6187d3041b561c71198af2b864a6a6d1d1918909a223a729a0dca234e34a3688d6a6e2b21472d8340b4dab02abccca8d0fc900f1b929b42c67313950ac6ec5b07bd8dae1aabe54aaf5cd46f990baa7a1d8419e56ad11fcdb27e39ac6962323f72972960ab9e911fb0ec825f7be76abe5b283380b63b7cb8dfc650e6402d3e4cce6b9d503f2e8096a60b931f4a0fbe7007d34df28764f33c0e139f12de8c1334866cb9c86144ab17085353c60d1b385b596f5f2d5490ee7f64e0d58a9ca589680a9f53e30863732657d5e23e88224c4f8df0b07700f77876855b8722d211f4a0b0018c83c25c7827c80c7f34a88140b88486c4ae002a291257e3435fa1c7ed9c082d01a8d1ff1fa9c0616422939fa8eb83897c1ad8236884c0346a9f6625d00c79426dd21cd652137bc7cfde239d8f729bdbf412f68d73b9c3f3a8bca9d5235ab14006a868a9119fdcca379f2023879f7653e472766e46300149968998cf723535a038f2a69b956a9dd38390d570a768610dda57864eea6b8e8765f31e7bd03b0cf59008436ed05e03e0d151479ea1a073b0e0a9bd399b38a1617e008bb0a200dc056778a76e71a07b9c7dba7beefd25c6568ef4165e6fd8c66b4df340bdc0168ffb3592f4263be3a44c233b4e4ad162d5a6d56697a0d2e5c544f4e75ecf74fe43a5c403acc198e3c18eef7c5c0817e702be224fc89b80f3f6a8910c65f8e0dd049f347853e863f1a8d7f51b780c3f721ac80d74f80d421347bede01894837f5bc932c08864837d907a683b1f0d3c0600121e62e1e5770c87067d3c3124e50b9a4d25e15e1f785167c9643b96a3c692c9a1594c18dd036084d9cbba12355112580f790ef0d71429d53263373f3b70a4edfb6333861cc9ec710f4b1820c0f49580f62b690bcc7d0a4d80c49e9a1e146c32e3797c7ce07a82ce3c6c2236e98d750699f6fe141d66267f2a750a5cc31b66c4f6c8193db991860e240e2ed5d9a23b03b9e01a87d60c60abd537ae59031a8481cf3400ff129bc2d2406321a99018dd41a2aa96187f3cb5d49c0925b8e47814127641cc73058288fe2082d8b2c3b1a6d98662883ab1edd17a30a6b2d66082333851a790008c14d061ec8f3bb43f3ecdcb5b154625d47a2474d43664aa545b26598000545d3a57c840ade17009c3a3a8af918e7bcfea047913cec5e8f2c3a911770264d0dc0320932245981811cddde9fefa03dbbe7e00101bc13020c49811c349e93dae5fc1f04f35639cf21d72cb195818763d624647e910f11c255838eea2ce36233b75a3c4c9eac374c0f156b46868a9e00c35a03498ee71a4e9ddd249349e8bfad4bce968c7549b6842c039cd6fdcae2839ac9c8644d774716d75adb75629bf127fe61fe14ca5381dbed69fcd0e1dd847366612356bc76f18115c06922bf113075b1cd05aa7ca0db684efd80360872c7509c45afa7c25301ee19c8ef7ba80a2881003d4639fc4dd317dfd03ac3ef43f418cb59cb5324c4faea95aed4a382804ea7f863ddf8bd08ad0593150dc36bfa13b88ddc7911f8c622d0e4dcf384838fe888384f9151ca49408ee9167744d0f157bf89acc33ae0fb13d5732e208a93f0c0cd1610225d822dd8db34347fb60ad81c1d1a19933324a43d7099017ec08a79c759c1df189990706f31bc0be1017249b1ab6839910fbf0007c88b580437c6f38435aab949022b42705f2608b32ee2e622784fb29b40f98e8efc5ad2c8142393724dc64d4f7b9a897acf7a3c3527838f8ea8c19729fd050308c26b3fb1050603e0dba697c85c78aa90f4cb78f030fb4ce0cd4cf795754c9913f6d0dc1287dae832898456e9b42bb096a0fcf2049bf34b7e85be4ba06b099b692a2c6fc0650668b3718455072d0f97d6796e4c49e69b21abbe954076772cc7975fcc678e9b4f5a5e0e846d1903726bb88b3f0c8063fc45b9b55b70546a8833f7664d1664c774caf3f0fa4a90a1e4d9fe715f12be2f89c8b14c02584b09c392083a3182934ad68f1c6a3a8e35bceebf92808a7373a9be6cfdfe6ff99443ab5fc4f52d52cd96e3b55b37af59399ae5d994dd27a4f8abd4c589c3ad1a14042895375ffaa7a7926bbd08b307ee62b2c5bfe6bbcdf711edc17082f3973b94ed869bdf548cb529fc82368da30c18ecb2bf6bd4714e619e6701982a23f36c0312b54a30036f02a0d60c0703af6c0c0e8ecf699ee8779de755294788e54184cad956c90dc6a5ca9c21cf8dc657ed05b74c310eae8600802d604be7e321be2ad3ff40575b90f7d6c7c26e7cb6f78272ffc42fce7dffffa272e53612a843165c251a02c96f1c517afaa1854f1d19da70b5d37fe2392b746b979fdfc4518618f3ebde45b37e710fd9eabd892f04133593def787c5040a3193e5c2df0061fde80f13835fe8a661f686df8f2405ffb2ff1a64b54');
INSERT INTO public.archive VALUES (3, 'waiting', 2, '\x7801bd596d6fdcb811fe2b84bee40eb077ed20810f7bc015457a6d03144111e75014ddc0e04adc15b314a92329cb7b86ff7b9f21a595c4d53ae743da2ff146246786f3faccf031b38d122e5b3d3e5d642577775baed486e7fb6c855f4e5c64e2212fb9ded19eff3c6656fcda08e7b13f7307e74595adb27f9b86712bd8c64ab15dacf59fb56b858dff558705fbc509c699374631a3d581b5a5d0cc978275c49816a27058130bf6493c782675bfdf0ad7287c70ace09e5f60e73d2873cd8c2d845d641759259ce347e98c1210a871c262c98316fef7c1780176dcb30304b55cd3318d8f58fbee836957ecaf56b2d757af6f2eafae2fafdfb2ab1f565757ec974fefbe5febef3e414ea207f9551128086e951476c5d6192de6200cf972e84d14ec9f52415db658acb3efb3a7cf1002d78eaad3bc229656f0e26e2b21e8455608975b597b6934563e62852e4e2aa00d0b66b65b27027952d7565ae79992d013ced6dc82a017968c97f9434dc4cde68bc83dad5a530beb65302df6fa72b4cb792bf52e83c52383d192d45eeca0bd272c9279a415050c1f297cc647f1c0ab3a78ccd81bb296f45b18e158ada0618f2b387ef81324e17617248c3264fd327118b953a68cd9b3a60e7e511beb996eaa0dd44ebe50d74ba8c14366b7905a9e123dd99110872e34db91e3ba45eeeee14005d4ac14ab04bcd104fb998a747222ef700a1243018f5967c7d64a2fe60df90e3686cf19cb0cdc356c845d8349c934dfc270b981a17488c3cef4bd51e70c7791f5fb9f31a1e3f782bd223f8e4650c100afe0f82c2f0d2291ac7aaaa0c95acf6695a574d63ab578c5f79417482d0c0e592f6ba41dd86051c138e44e4ac25e6c630cfe258b510eb179792a42721a1b06392e2381b5be8ca7831c633b8a42fa79337e1470d61c7644e087a06ca52f9182da98a06288fe5cd5fe10b6c009852edcb78b4d85c83b46766f5ea42ed1ce7c9f373b448736e8c433864788497d0f6f0e611bb33de5c4821fc8f8b78dc6af53ad0f67b0468c56593cd4715c65ddc9a769a4f3a2600abe2b9523f294d9a037e43a5673eded61decd266b91db914f472d0950729fbb42522598e6d97f6021b0250bbace9820190bca37084f5cf87c9e9479197c1e25cdb0f7ac44d4cda4c9451a2dae346d4c57b1dec068a4b9ba34de38b60de2e3a669b60dcb292d942b9c45c5e6fae04b841c8389a96223009bda2d416c46a4d16aa269f120f2132d7f6ca88abb92d26c6eaa0a118c82d678270bb1820350b6a11b382c6cccc34bc3a62339130970c6c865b48624028e21054dca5a4fe599e8087a6f60b442ba3d73485282ea85125b3f56524f6995155b7659b265aaf4b624cbef85d542110128deb18ae7d03f9050a335ec304fb0a18ac32e43511e97ccdc343a3a326182e8c8790e3cb450665cc906d1da9c5d2ac6874d49685a115815966f7d480688cfadd45c25313950aceed9b07bd89a944ab1b9db0a1f52f734143bc8d38a0d827ff7625cd3583532729f229354489b9eb1ef805c4aef6bb75a2e3b88b33076b7dcf25f53201398666736a7560fc8a327a881e5c6d083dcbf04e823f38d62779e010ea7c477a007cf20323bca6948a12416aeb081072c7ab6b0d6b25edecc7238b7776ac04a54c65209985aef966278cb73aacf1b045d9084c0f28fcc0125c3dd215a15ae5c73c887d2020006322fc9b1201fe0715a0991620111099b127001d1c8123f9a1acd027dd9c282d01a193ff602290d2c845272f21d71712e835b016d10320d18a53ab08d048e5126df23cd152137bcf9e1f535d8f7b9b8bf412f68d7979c3f9a44e55e889aaa14006a818a5118fdca33204c069cbcff3a9f931309f91800b2602d25e3c3c894d6c0a31459ae15623f4e4ec395829d214477293a92ba292eba3b5494f33e00d89754009836ed05e03e192a2872ee1a473b0e0a4be9a4aca2c51938c2ae0c4803b0d5cdd1ee5ce328f778fbd4f75d5e8a023d32a824de4fd18c1e96cc027700daff62368bd0ddae8e91f00a7d6dab598b7e95aa34790d2e2cab17a73a6a9a67721d2ec01d9af5130f86fb7d3570a01fdc8a7012fe44dc871f354708e32ff5dee858e947853e867e341affa26e01871f425801afcf80d421347bede01894837f5b4e658022528e0f0e6de7b38147018084875878f396c2a1f1287ba851245fd06cce09eef5811775964db663396a2c9b1c4a62c2e81e0023ccded415ab092581f590e7007f8dcc492d09bbf4ecc0916cdf1f4b18d25ce3807b5882010c4c6f18b45f712b313c919a0012f5d4e441c12609cfd3e303d7193a69d8446cd21beb0c32edfd293a4c227fce750e5c43372c08db2367f4e4461a3a9238ba54678bee0ce4826b1c5b6c80ad56dfb9660368805e370dc0bfc7a65019682c24152246eec0515515c61f2f2d356742092e391e85845d10f35c8120447f1481eda8c3b1a6d98562883ab1ebd17a30a6b0d66082333851a790008c04d061ec8f3bb43f3e4d97b7228c4a48eb91d049db50082576946401025075c9b942066a0d0d97303c8afa1ae9b8f7ac4e9077e15c8c2e3f9c1a7127800c9a070064a248224c8c88e66ebebfbea5b6af1f00c446304cda38b5fb88018feb5730fc4bcd7866da959831ec7ac68c8ea443c4d328c1c2711775b11dd9a91b674d569fa68dee7bd6a2a1250517a801ca60ba47b341ef968ea3f15cd473f3a6931d536da20901e7bcbc737ba9d44948744d17adadd67a6785f02bf637fac39ca9048d58d7fa8bd9a303fb448d1947cddad3378c082e03c915fb170db668d2699d505b6c09dfb107c00e59ea128855f972c5301ea1391dddeb028a228418a01ef549b43ba6afdfc0eab6ff096254cba95686e9c99a54ab9d828342a0fe67d8f3230bad08392b068abbe60f74077150375719bb91e4f393b370fc190709f32b3888e208ee916744b6a877fba1386469c6f521b65325238e90fac3c0101d26508295f97e9c1d3ada476b1dd96627871267a4280d5d27405eb0239c32e9383be213330f0cd21bc0be1017249b1ab6839910fbf0007c88b580a6e1ded00c6923728214a13d91c8832dcab8bb889d10ee27d03e388f7df75c0185d2fc91e026457d9f8b7ac97a3f3a2e8509fc37674c21f7190d0585d164761f020acca740701a5f18ab1f0b58e703d3ede3c003ad3303f573de155572e24f3b436094f8751005b3c85d23b59ba0f6e0f759bf945af43d725d03d84cb6e2acc6fc06506687c70c41a0e4a8f3c7ce2cd9cc9e69b21abbe954076772cc7975fcc178e9b4f5b5e0e846d1903726bb88b3f052053fc4839515f71223d4c11f3bb26833a63ba6d74f0369aa8267d3e77945fc8e383ee72212b884202ccd1c90c1518c049a56b478e351d4e92dd37a3e0ac2e98dcea6f9f3b7f97f26914e2dff93549524db5da76aaa5efd64a66b5792495aef49b197098b53273a16482871aaeedf552fcf6417f2228c9fe941945afe35deef681edc1708cf69e6b2cea8d37aef9196b99ec92368da30c18ecb2bea7b4f28a419e6781902457f69806356a846016ce05d05c080c2e9d40303a3b3db13dd0ff3bc7526159e230506531bc11b24b71a57aa30073e77999ff50edd30843a391882806a02bd7e5236c483790094b53a50f74dcf5db154505f9be56f1fae708fae6e75f371d81a0db5f6d8973daef1461586e2eb8c5e92059ed1e86d9afdf45378a246b3b7ce9ec20b7285a912c69c198d12b95cc61763bcca62d0452fdfc45deabaf19f90fc3568dfdc5c8511f8e8d3f535fa7ba06951f49bb0a57b7dc709ac0626b70270b6c087abc5f5eb9bf0888cd7add1579c22b8377c792267fd2f06cc21a2');
INSERT INTO public.conversations VALUES ('keys', 'Who has the spare key?', 'chat', 'telegram:7', '', false, '{"model":"openai/scripted","scale":0.95,"used":816}', 1800000000, 1800000000);
INSERT INTO public.conversations VALUES ('waiting', 'Note that you ran.', 'chat', '', '', false, '{"model":"openai/scripted","scale":0.94,"used":781}', 1800000000, 1800000000);
INSERT INTO public.facts VALUES (1, 'The cat is called Pilchard.', 1798200199.7824976, 1798200199.7824976);
INSERT INTO public.messages VALUES (1, 'keys', 0, 'user', 'Who has the spare key?', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'who has the spar key');
INSERT INTO public.messages VALUES (2, 'keys', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c3x0","name":"read_file","args":{"path":"notes.txt"}}]}', 1800000000, '');
INSERT INTO public.messages VALUES (3, 'keys', 2, 'tool', 'The spare key is with Noor.
', '{"role":"tool","call_id":"c3x0","name":"read_file","text":""}', 1800000000, 'the spar key is with noor');
INSERT INTO public.messages VALUES (4, 'keys', 3, 'assistant', 'Noor has it. 🔑', '{"role":"assistant"}', 1800000000, 'noor has it 🔑');
INSERT INTO public.messages VALUES (5, 'waiting', 0, 'user', 'Note that you ran.', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)\n(The user told you earlier: \"The cat is called Pilchard.\")"}', 1800000000, 'not that you ran');
INSERT INTO public.messages VALUES (6, 'waiting', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c5x0","name":"exec","args":{"command":"echo ran >> ran.txt"}}]}', 1800000000, '');
INSERT INTO public.outbox VALUES (1, 'telegram:7', '{"session_id":"keys","text":"Noor has it. 🔑","turn_id":1}', 0, 0, 0);
INSERT INTO public.procrastinate_events VALUES (3, 2, 'deferred', '2026-12-25 12:03:33.830325+00');
INSERT INTO public.procrastinate_events VALUES (4, 2, 'started', '2026-12-25 12:03:33.960531+00');
INSERT INTO public.procrastinate_jobs VALUES (2, 'lodger', 'turn', 0, 'waiting', NULL, '{"turn": 2}', 'doing', NULL, 0, false, NULL);
INSERT INTO public.records VALUES (1, 'keys', 1, '{"ts":"2027-01-15T08:00:00.000+00:00","sessionId":"keys","status":"ok","model":"openai/scripted","iteration":2,"userInput":"Who has the spare key?","response":"Noor has it. 🔑","logSummary":"Used read_file. Noor has it. 🔑","toolCalls":[{"name":"read_file","args":{"path":"notes.txt"},"status":"ok","result":"The spare key is with Noor.\n"}],"recoveries":[],"usage":{"inputTokens":1583,"outputTokens":15,"cachedTokens":0,"requests":2,"modelSeconds":0.067,"promptSeconds":0.0,"loadSeconds":0},"turnId":1,"seconds":0.0,"files":[],"answeredWith":null}');
INSERT INTO public.rules VALUES (1, 'exec', 'uptime', 1800000000);
INSERT INTO public.schedules VALUES (1, '{"id":0,"task":"Feed the cat","kind":"reminder","when":"0 9 * * *","timing":{"first":1798275600.0,"crons":["0 9 * * *"]},"origin":{"session_id":"reminders"},"authority":{},"state":"active","due":1798275600.0}', 1798275600, false);
INSERT INTO public.state VALUES ('telegram.offset', '41');
INSERT INTO public.turns VALUES (1, 'keys', '{"session_id":"keys","text":"Who has the spare key?","route":"telegram:7","options":{"approvals":"deny"}}', 1800000000, NULL, '1', NULL, NULL, false, true);
INSERT INTO public.turns VALUES (2, 'waiting', '{"session_id":"waiting","text":"Note that you ran.","options":{}}', 1800000000, NULL, '1', '{"start":0,"iteration":1,"model":"openai/scripted","usage":{"inputTokens":770,"outputTokens":11,"cachedTokens":0,"requests":1,"modelSeconds":0.127,"promptSeconds":0.0,"loadSeconds":0}}', NULL, false, false);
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
