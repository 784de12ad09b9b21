#include "store/postgres/migrations.hpp"

#include <array>

namespace semel::store::postgres {
namespace {

constexpr const char* kInbox = R"sql(
CREATE TABLE idempotent_inbox (
  namespace    text COLLATE "C" NOT NULL,
  id           bytea NOT NULL,
  -- For people to read. Semel itself never does.
  key          text,
  method       text,
  path         text,
  payload_hash bytea,
  status       text,
  http_status  integer,
  created_at   timestamptz NOT NULL,
  updated_at   timestamptz NOT NULL,
  expires_at   timestamptz NOT NULL,
  revision     bigint NOT NULL,
  unfinished   boolean NOT NULL,
  -- When a job next needs a worker. These rows are the outbox.
  due_at       timestamptz,
  -- The stored value is these two, one after the other.
  record       bytea NOT NULL,
  response     bytea,
  PRIMARY KEY (id, namespace)
) WITH (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);

-- Each version of a row is in just one of these. Both grow at their end, which is much cheaper than at random.
CREATE INDEX idempotent_inbox_unfinished ON idempotent_inbox (created_at, id) WHERE unfinished;
CREATE INDEX idempotent_inbox_expiry ON idempotent_inbox (expires_at) WHERE NOT unfinished;

CREATE INDEX idempotent_inbox_due ON idempotent_inbox (namespace, due_at) WHERE due_at IS NOT NULL;

BEGIN
  ALTER TABLE idempotent_inbox ALTER response SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
  NULL;
END;

-- A service that claims a row in its own transaction holds this advisory lock. Others try it, shared, before they claim,
-- and so learn at once what they would otherwise have to wait for.
CREATE FUNCTION semel_lock(id bytea) RETURNS bigint LANGUAGE sql IMMUTABLE
AS $function$ SELECT hashtextextended(encode(id, 'hex') COLLATE "C", 0) $function$;

-- Applies a batch of calls. The arrays from `ids` on have one element for each call, in the order of the ids.
-- `creating`, `updating` and `deleting` are the places of the calls that may write: the first call for each id.
-- It returns what stands in the way of each call that wrote nothing, and then the time.
--
-- It is a function because the server keeps a function's plans, also behind a pooler. The settings leave one plan only,
-- however small the table is when the plan is made: look up each id, and change the row where it was found.
CREATE FUNCTION semel_apply(
  space text, lock_wait text, deadline timestamptz, max_bytes integer, awaited_ids bytea[],
  creating integer[], updating integer[], deleting integer[],
  ids bytea[], expected bigint[], revisions bigint[], lifetimes interval[], unfinisheds boolean[],
  dues interval[], records bytea[], responses bytea[],
  keys text[], methods text[], paths text[], payload_hashes bytea[], statuses text[], http_statuses integer[])
RETURNS TABLE (
  place integer, outcome text,
  revision bigint, updated_at timestamptz, expires_at timestamptz, unfinished boolean, record bytea, response bytea)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $function$
#variable_conflict use_column
DECLARE
  moment timestamptz;
  setting text;
  placeholders tid[];
  written bytea[] := '{}';
  -- An empty batch runs every statement, and so shows that the server and the role may write.
  probing boolean := cardinality(ids) = 0;
BEGIN
  -- Both last until the commit.
  setting := set_config('lock_timeout', lock_wait, true);
  setting := current_setting('synchronous_commit');
  setting := set_config('synchronous_commit', CASE setting WHEN 'off' THEN 'on' ELSE setting END, true);

  -- Only an INSERT waits for a row that another transaction has written and not yet committed.
  IF cardinality(awaited_ids) > 0 THEN
    WITH inserted AS (
      INSERT INTO idempotent_inbox (namespace, id, created_at, updated_at, expires_at, revision, unfinished, record)
      SELECT space, unnest(awaited_ids), now(), now(), now(), 0, false, ''
      ON CONFLICT DO NOTHING RETURNING ctid)
    SELECT array_agg(ctid) INTO placeholders FROM inserted;
    DELETE FROM idempotent_inbox WHERE ctid = ANY (placeholders);
  END IF;

  moment := date_trunc('milliseconds', clock_timestamp(), 'UTC');

  -- It looks first, so that a replay waits for nobody who is changing its row.
  IF probing OR cardinality(creating) > 0 THEN
    WITH inserted AS (
      INSERT INTO idempotent_inbox (
        namespace, id, key, method, path, payload_hash, status, http_status,
        created_at, updated_at, expires_at, revision, unfinished, due_at, record, response)
      SELECT space, ids[i], keys[i], methods[i], paths[i], payload_hashes[i], statuses[i], http_statuses[i],
        moment, moment, moment + lifetimes[i], revisions[i], unfinisheds[i], moment + dues[i], records[i], responses[i]
      FROM unnest(creating) i
      WHERE NOT EXISTS (SELECT ctid FROM idempotent_inbox WHERE id = ids[i] AND namespace = space OFFSET 0)
        AND pg_try_advisory_xact_lock_shared(semel_lock(ids[i]))
      ON CONFLICT DO NOTHING RETURNING id)
    SELECT written || array_agg(id) INTO written FROM inserted;
  END IF;

  -- A call that expects no row may replace an expired one. A row that changes after it was seen has another xmin.
  IF probing OR cardinality(updating) > 0 THEN
    WITH updated AS (
      UPDATE idempotent_inbox inbox SET
        key = keys[i], method = methods[i], path = paths[i], payload_hash = payload_hashes[i],
        status = statuses[i], http_status = http_statuses[i],
        created_at = CASE WHEN expected[i] IS NULL THEN moment ELSE created_at END, updated_at = moment,
        expires_at = moment + lifetimes[i], revision = revisions[i], unfinished = unfinisheds[i],
        due_at = moment + dues[i], record = records[i], response = responses[i]
      FROM unnest(updating) i, LATERAL (
        SELECT ctid, xmin FROM idempotent_inbox WHERE id = ids[i] AND namespace = space
          AND expected[i] IS NOT DISTINCT FROM CASE WHEN expires_at > moment THEN revision END OFFSET 0) seen
      WHERE inbox.ctid = seen.ctid AND inbox.xmin = seen.xmin
        AND (NOT unfinisheds[i] OR pg_try_advisory_xact_lock_shared(semel_lock(ids[i]))) RETURNING id)
    SELECT written || array_agg(id) INTO written FROM updated;
  END IF;

  IF probing OR cardinality(deleting) > 0 THEN
    WITH deleted AS (
      DELETE FROM idempotent_inbox inbox
      USING unnest(deleting) i, LATERAL (
        SELECT ctid, xmin FROM idempotent_inbox WHERE id = ids[i] AND namespace = space
          AND expires_at > moment AND revision = expected[i] OFFSET 0) seen
      WHERE inbox.ctid = seen.ctid AND inbox.xmin = seen.xmin RETURNING id)
    SELECT written || array_agg(id) INTO written FROM deleted;
  END IF;

  IF cardinality(written) < cardinality(ids) THEN
    RETURN QUERY
    SELECT i, CASE
        WHEN ids[i] IN (SELECT unnest(written)) THEN 'uncommitted'
        WHEN unfinisheds[i] AND expected[i] IS NOT DISTINCT FROM revision
          AND NOT pg_try_advisory_xact_lock_shared(semel_lock(ids[i])) THEN 'held'
        WHEN fits THEN 'found' WHEN NOT fits THEN 'too large' ELSE 'absent' END,
      revision, updated_at, expires_at, unfinished, CASE WHEN fits THEN record END, CASE WHEN fits THEN response END
    FROM generate_series(1, cardinality(ids)) i LEFT JOIN LATERAL (
      SELECT *, octet_length(record) + coalesce(octet_length(response), 0) <= max_bytes AS fits
      FROM idempotent_inbox WHERE id = ids[i] AND namespace = space AND expires_at > moment OFFSET 0) seen ON true
    WHERE ids[i] = ids[i - 1] OR ids[i] NOT IN (SELECT unnest(written));
  END IF;
  updated_at := moment;
  RETURN NEXT;

  -- Checked last: from here on, whoever undoes one of these writes will wait for this transaction.
  IF clock_timestamp() > deadline THEN
    RAISE 'a claim came too late, and its batch was rolled back' USING ERRCODE = 'SE001';
  END IF;
END
$function$;
)sql";

constexpr std::array kMigrations{kInbox};

}  // namespace

std::span<const char* const> migrations() { return kMigrations; }

}  // namespace semel::store::postgres
