-- The table that a team would write by hand: a key, what the request was, and what became of it.
CREATE TABLE IF NOT EXISTS pgbench_inbox (
  key          uuid PRIMARY KEY,
  payload_hash bytea NOT NULL,
  status       text NOT NULL,
  http_status  smallint,
  response     bytea,
  created_at   timestamptz NOT NULL DEFAULT now(),
  updated_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX IF NOT EXISTS pgbench_inbox_unfinished ON pgbench_inbox (updated_at) WHERE status <> 'done';
