-- What ended rooms leave in Redis, and what gives way: `../dropped.py` has the order.
--
-- The release before this one keeps neither the holders nor the bare tombstones. So an entry in
-- those is checked before anything is dropped for it.

local dropped_matches, dropped_tombstones = {}, {}

local function note_if_bare(code)
  local key = 'copas:tombstone:' .. code
  local left = call('PTTL', key)
  if left > 0 and fields(key, 'reason') ~= 'set_aside' then
    call('ZADD', 'copas:bare_tombstones', now + left, code)
  end
end

local function bury(code, reason, data, seconds)
  if reason == '' then return end
  call('HSET', 'copas:tombstone:' .. code, 'reason', reason, 'data', data)
  call('EXPIRE', 'copas:tombstone:' .. code, seconds)
  note_if_bare(code)
end

local function unbury(code)
  call('DEL', 'copas:tombstone:' .. code)
  call('ZREM', 'copas:bare_tombstones', code)
end

local function recount(holder)
  local count = call('ZCARD', 'copas:saved_by:' .. holder)
  if count == 0 then return call('ZREM', 'copas:saved_holders', holder) end
  call('ZADD', 'copas:saved_holders', count, holder)
end

local function unhold(code)
  local till, holder = (call('HGET', 'copas:saved_holder', code) or ''):match('(%d+):(.*)')
  if not holder then return end
  call('HDEL', 'copas:saved_holder', code)
  call('ZREM', 'copas:saved_by:' .. holder, till .. ':' .. code)
  recount(holder)
end

local function entry_of(code)
  local till = call('ZSCORE', 'copas:saved_until', code)
  return till and string.format('%d:%s', till, code)
end

local function unsave(code)
  unhold(code)
  local entry = entry_of(code)
  if not entry then return end
  call('DEL', 'copas:saved:' .. code)
  call('ZREM', 'copas:saved_until', code)
  call('ZREM', 'copas:saved_worth', entry)
  note_if_bare(code)
end

local function keep(code, data, holder, worth, milliseconds)
  local till = string.format('%d', now + milliseconds)
  call('SET', 'copas:saved:' .. code, data, 'PX', milliseconds)
  call('ZADD', 'copas:saved_until', till, code)
  call('ZADD', 'copas:saved_worth', worth, till .. ':' .. code)
  if holder ~= '' then
    call('HSET', 'copas:saved_holder', code, till .. ':' .. holder)
    call('ZADD', 'copas:saved_by:' .. holder, worth, till .. ':' .. code)
    recount(holder)
  end
  call('ZREM', 'copas:bare_tombstones', code)
  if call('PTTL', 'copas:tombstone:' .. code) < tonumber(milliseconds) then
    call('PEXPIRE', 'copas:tombstone:' .. code, milliseconds)
  end
end

local function drop_lapsed(most)
  local codes = call('ZRANGEBYSCORE', 'copas:saved_until', '-inf', now, 'LIMIT', 0, most)
  for _, code in ipairs(codes) do unsave(code) end
end

-- This and the next say whether they found anything to try.
local function drop_tombstones(count)
  local codes = call('ZRANGE', 'copas:bare_tombstones', 0, count - 1)
  for _, code in ipairs(codes) do
    local key = 'copas:tombstone:' .. code
    call('ZREM', 'copas:bare_tombstones', code)
    if not entry_of(code) and fields(key, 'reason') ~= 'set_aside' and call('DEL', key) == 1 then
      table.insert(dropped_tombstones, code)
      add({ { 'dropped_tombstones', 1 } })
    end
  end
  return #codes > 0
end

local function drop_matches(count, tombstone_seconds)
  for tried = 0, count - 1 do
    local holder, held = unpack(call('ZREVRANGE', 'copas:saved_holders', 0, 0, 'WITHSCORES'))
    local finished = call('ZCOUNT', 'copas:saved_worth', '-inf', '(0') > 0
    local theirs = not finished and tonumber(held or 0) > 1
    local among = theirs and 'copas:saved_by:' .. holder or 'copas:saved_worth'
    local entry = call('ZRANGE', among, 0, 0)[1]
    if entry then call('ZREM', among, entry) end
    if holder then recount(holder) end
    if not (entry or holder) then return tried > 0 end
    local code = (entry or ''):match(':(.*)')
    if code and entry == entry_of(code) then
      if call('TTL', 'copas:tombstone:' .. code) > tonumber(tombstone_seconds) then
        call('EXPIRE', 'copas:tombstone:' .. code, tombstone_seconds)
      end
      unsave(code)
      if not finished then
        table.insert(dropped_matches, code)
        add({ { 'dropped_matches', 1 } })
      end
    end
  end
  return true
end
