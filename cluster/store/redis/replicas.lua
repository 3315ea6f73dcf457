-- Runs the operation, unless this server may no longer be the primary, and says how many replicas
-- its caller must wait for.
--
-- Those are all that have been heard from in the last five seconds, connected or not: a replica
-- that is promoted hangs up first. Replicas can share an address, so they are only counted.

local SILENT_SECONDS = 5
local seconds = tonumber(time[1])
local operation, least, durable = operations[take()], tonumber(take()), take() == '1'

-- When each connected replica was last heard from, the latest first. Nothing if INFO is forbidden.
local function connected()
  local info = redis.pcall('INFO', 'replication')
  if type(info) ~= 'string' then return end
  local heard, written = {}, not info:find('master_repl_offset:0\r')
  for offset, lag in info:gmatch('state=online,offset=(%d+),lag=(%d+)') do
    -- One that is still loading its first copy has no offset.
    if tonumber(lag) <= SILENT_SECONDS and not (written and offset == '0') then
      table.insert(heard, seconds - lag)
    end
  end
  table.sort(heard, function(a, b) return a > b end)
  return heard, info:match('master_replid:(%x+)') or ''
end

local needed, heard, id = least or 0, nil, nil
if least then heard, id = connected() end -- A lossy store gives no least, and waits for none.
if heard then
  local noted_for, one_more = fields('copas:replicas', 'id', #heard + 1)
  if #heard < least or (noted_for == id and seconds - number(one_more) <= SILENT_SECONDS) then
    return redis.error_reply('NOREPLICAS A replica is missing, and may have been promoted.')
  end
  needed = #heard
end

local answer = operation()

-- After a failover, a connection may lead to the old primary, whose data is stale. It is a replica
-- by now, or has none. Only a write shows that, so every operation tries one that changes nothing.
-- It comes last, because a full server allows a deletion, and then whatever follows it.
local tried = redis.pcall('DEL', 'copas:nothing')
if type(tried) == 'table' and (tried.err:find('READONLY') or tried.err:find('NOREPLICAS')) then
  return tried
end

if not durable then needed = 0 end
if needed > 0 then
  -- This also gives WAIT something to wait for, after a repeated call that changed nothing.
  call('DEL', 'copas:replicas')
  call('HSET', 'copas:replicas', 'id', id or '')
  for count, at in ipairs(heard or {}) do call('HSET', 'copas:replicas', count, at) end
end
return { answer or false, needed, dropped_matches, dropped_tombstones }
