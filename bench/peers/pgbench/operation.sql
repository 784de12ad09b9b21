-- One first execution: a claim, and then its result. Each is a commit, since the API would be called in between.
-- pgbench has only numbers, so the server makes the key, the hash and the 180-byte response.
\set n random(0, 4611686018427387903)
INSERT INTO pgbench_inbox (key, payload_hash, status)
  VALUES (md5(:n)::uuid, sha256(int8send(:n)), 'running') ON CONFLICT DO NOTHING;
UPDATE pgbench_inbox SET status = 'done', http_status = 201, response = repeat('x', 180)::bytea, updated_at = now()
  WHERE key = md5(:n)::uuid;
