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
  PRIMARY KEY (namespace, id)
) WITH (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);

-- Each version of a row is in just one of these.
CREATE INDEX idempotent_inbox_unfinished ON idempotent_inbox (namespace, id) WHERE unfinished;
CREATE INDEX idempotent_inbox_expiry ON idempotent_inbox (expires_at) WHERE NOT unfinished;

CREATE INDEX idempotent_inbox_due ON idempotent_inbox (namespace, due_at) WHERE due_at IS NOT NULL;

BEGIN
  ALTER TABLE idempotent_inbox ALTER response SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
  NULL;
END;

-- Applies a batch of calls, which the arrays hold in the order of their ids. It is a function because the server keeps
-- a function's plans, also behind a pooler. The settings leave it one plan only, whatever the table's size is when the
-- plan is made: look up each id, and then change the rows that were found by their place.
CREATE FUNCTION semel_apply(
  space text, lock_wait text, deadline timestamptz, max_bytes integer, awaited_ids bytea[],
  ids bytea[], actions text[], expected bigint[], revisions bigint[], lifetimes interval[], unfinisheds boolean[],
  dues interval[], records bytea[], responses bytea[],
  keys text[], methods text[], paths text[], payload_hashes bytea[], statuses text[], http_statuses integer[])
RETURNS TABLE (
  place integer, outcome text, told_at timestamptz,
  revision bigint, updated_at timestamptz, expires_at timestamptz, unfinished boolean, record bytea, response bytea)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $function$
#variable_conflict use_column
DECLARE
  moment timestamptz;
  setting text;
  placeholders tid[];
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
  RETURN QUERY
  WITH calls AS MATERIALIZED (
    SELECT i, seen.*,
      -- Of several calls for one id, only the first may write. The others are told to come again.
      ids[i] IS DISTINCT FROM ids[i - 1] AS is_first,
      CASE WHEN expected[i] IS NOT DISTINCT FROM (CASE WHEN seen.live THEN seen.revision END)
        THEN actions[i] ELSE 'read' END AS action
    FROM generate_series(1, cardinality(ids)) i LEFT JOIN LATERAL (
      SELECT ctid AS tid, xmin AS writer, expires_at > moment AS live,
        revision, updated_at, expires_at, unfinished, record, response
      FROM idempotent_inbox WHERE namespace = space AND id = ids[i] LIMIT 1) seen ON true
  ), inserted AS (
    INSERT INTO idempotent_inbox (
      namespace, id, key, method, path, payload_hash, status, http_status,
      created_at, updated_at, expires_at, revision, unfinished, due_at, record, response)
    SELECT space, ids[i], keys[i], methods[i], paths[i], payload_hashes[i], statuses[i], http_statuses[i],
      moment, moment, moment + lifetimes[i], revisions[i], unfinisheds[i], moment + dues[i],
      records[i], responses[i]
    FROM calls WHERE is_first AND action = 'write' AND tid IS NULL
    ON CONFLICT DO NOTHING RETURNING id
  ), updated AS (
    UPDATE idempotent_inbox inbox SET
      key = keys[i], method = methods[i], path = paths[i], payload_hash = payload_hashes[i],
      status = statuses[i], http_status = http_statuses[i],
      created_at = CASE WHEN live THEN created_at ELSE moment END, updated_at = moment,
      expires_at = moment + lifetimes[i], revision = revisions[i], unfinished = unfinisheds[i],
      due_at = moment + dues[i], record = records[i], response = responses[i]
    FROM calls WHERE is_first AND action = 'write' AND inbox.ctid = tid AND inbox.xmin = writer
    RETURNING id
  ), deleted AS (
    DELETE FROM idempotent_inbox inbox
    USING calls WHERE is_first AND action = 'delete' AND inbox.ctid = tid AND inbox.xmin = writer
    RETURNING id
  ), judged AS (
    SELECT *, CASE
      WHEN action = 'read' AND live AND octet_length(record) + coalesce(octet_length(response), 0) > max_bytes
        THEN 'too large'
      WHEN action = 'read' AND live THEN 'found'
      WHEN action = 'read' THEN 'absent'
      WHEN is_first AND ids[i] IN (TABLE inserted UNION ALL TABLE updated UNION ALL TABLE deleted) THEN 'applied'
      WHEN action = 'delete' AND expected[i] IS NULL THEN 'applied'
      ELSE 'again' END AS verdict
    FROM calls OFFSET 0)
  SELECT i, verdict, moment, revision, updated_at, expires_at, unfinished,
    CASE verdict WHEN 'found' THEN record END, CASE verdict WHEN 'found' THEN response END
  FROM judged;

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
