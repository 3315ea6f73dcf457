-- Every operation of the store. Each takes its arguments in the order that `store.py` sends them.

-- The two kinds of write. Each takes all of its arguments first, and returns 'new', 'repeated'
-- or 'refused'.
local writes = {}

function writes.save(owner, code, epoch)
  local format, seq, follows, snapshot = take(), take(), take(), take()
  local new, forget_rounds, replaces = take() == '1', take() == '1', take()
  local listing, summary, rank = take(), take(), take()
  local rounds = take_pairs()
  local room = 'copas:room:' .. code

  local holder, held_epoch, held_seq = read(code, 'owner', 'epoch', 'seq')
  if not holder and new and may_begin(code, replaces) then
    own(owner, code, epoch)
    unbury(code)
    unsave(code)
    call('ZADD', 'copas:rooms', 0, code)
  elseif holder ~= owner or held_epoch ~= epoch or number(held_seq) < tonumber(follows) then
    return 'refused'
  elseif tonumber(seq) < number(held_seq) then
    return 'repeated' -- A call that timed out, arriving after the one that replaced it.
  end

  call('HSET', room, 'format', format, 'seq', seq, 'snapshot', snapshot)
  if listing ~= 'unchanged' then
    unlist(code)
    call('HSET', room, 'summary', summary)
  end
  if listing == 'listed' then
    call('HSET', room, 'rank', rank)
    call('ZADD', 'copas:public', 0, rank .. '\0' .. code)
  end
  if forget_rounds then call('DEL', 'copas:rounds:' .. code) end
  for _, round in ipairs(rounds) do call('HSET', 'copas:rounds:' .. code, round[1], round[2]) end
  return seq == held_seq and 'repeated' or 'new'
end

function writes.finish(owner, code, epoch)
  local reason, data, seconds = take(), take(), take()
  local match, whose, worth, milliseconds = take(), take(), take(), take()
  local most, at_once = take(), tonumber(take())
  local holder, held_epoch = read(code, 'owner', 'epoch')
  if not holder then return 'repeated' end
  if holder ~= owner or held_epoch ~= epoch then return 'refused' end
  delete(owner, code)
  bury(code, reason, data, seconds)
  unsave(code)
  if match ~= '' then
    keep(code, match, whose, worth, milliseconds)
    drop_lapsed(at_once)
    drop_matches(math.min(call('ZCARD', 'copas:saved_until') - most, at_once), seconds)
  end
  return 'new'
end

local operations = {}

function operations.commit()
  local owner, total, refused, all_moves, went_on = take(), tonumber(take()), {}, 0, false
  for _ = 1, total do
    local kind, code, epoch, moves = take(), take(), take(), take()
    local outcome = writes[kind](owner, code, epoch)
    if outcome == 'refused' then refused[#refused + 1] = code end
    if outcome == 'new' then all_moves, went_on = all_moves + moves, true end
  end
  if all_moves > 0 then add({ { 'moves', all_moves } }) end
  if went_on then add(take_pairs()) end
  return refused
end

function operations.add()
  add(take_pairs())
end

function operations.claim()
  local owner, code, epoch, newest = take(), take(), tonumber(take()), tonumber(take())
  local holder, held_epoch, format, snapshot = read(code, 'owner', 'epoch', 'format', 'snapshot')
  if not holder or number(format) > newest then return false end
  if number(held_epoch) == epoch then
    own(owner, code, epoch + 1)
    if holder ~= owner then disown(holder, code) end
  elseif holder ~= owner or number(held_epoch) ~= epoch + 1 then
    return false
  end
  return snapshot or ''
end

function operations.set_aside()
  local code, epoch = take(), take()
  local holder, held_epoch, snapshot = read(code, 'owner', 'epoch', 'snapshot')
  if held_epoch ~= epoch then return end
  local aside = string.format('copas:aside:%s:%d', code, now)
  call('HSET', aside, 'snapshot', snapshot or '')
  local rounds = call('HGETALL', 'copas:rounds:' .. code)
  for i = 1, #rounds, 2 do call('HSET', aside, 'round ' .. rounds[i], rounds[i + 1]) end
  delete(holder, code)
  bury(code, take(), take(), take())
end

function operations.renew()
  local owner, milliseconds, report, repeated = take(), take(), take(), take() == '1'
  local counted = repeated and call('HGET', 'copas:reports', owner) == report
  call('ZADD', 'copas:leases', now + milliseconds, owner)
  call('HSET', 'copas:reports', owner, report)
  if not counted then add(take_pairs()) end
  return call('SCARD', 'copas:owned:' .. owner)
end

local function retire(owner)
  call('ZREM', 'copas:leases', owner)
  call('HDEL', 'copas:reports', owner)
end

function operations.retire()
  retire(take())
end

function operations.lease_cluster()
  local key, session, milliseconds = 'copas:cluster:' .. take(), take(), tonumber(take())
  local holder = call('GET', key) or session
  if milliseconds > 0 and holder == session then call('SET', key, session, 'PX', milliseconds) end
  return holder
end

function operations.tidy()
  for _, owner in ipairs(call('ZRANGEBYSCORE', 'copas:leases', '-inf', now)) do retire(owner) end
  drop_lapsed(take())
  call('ZREMRANGEBYSCORE', 'copas:bare_tombstones', '-inf', now)
end

-- A full server allows this, since it starts with a deletion.
function operations.shed()
  local count, seconds = tonumber(take()), take()
  return drop_tombstones(10 * count) or drop_matches(count, seconds)
end

function operations.count_saved()
  return call('ZCOUNT', 'copas:saved_until', now + 1, '+inf')
end

function operations.owners()
  local found = {}
  for i, owner in ipairs(call('ZRANGEBYSCORE', 'copas:leases', now + 1, '+inf')) do
    local report = call('HGET', 'copas:reports', owner)
    found[i] = { owner, call('SCARD', 'copas:owned:' .. owner), report or '' }
  end
  return found
end

function operations.locate()
  local rooms, tombstones = {}, {}
  for code in take do
    local room = located(code)
    if room then
      rooms[#rooms + 1] = room
    else
      local reason, data = fields('copas:tombstone:' .. code, 'reason', 'data')
      if reason then tombstones[#tombstones + 1] = { code, reason, data or '' } end
    end
  end
  return { rooms, tombstones }
end

function operations.rooms()
  local after, limit, found = take(), take(), {}
  for _, code in ipairs(call('ZRANGEBYLEX', 'copas:rooms', '(' .. after, '+', 'LIMIT', 0, limit)) do
    found[#found + 1] = located(code) or nil
  end
  return found
end

function operations.orphans()
  local limit, newest, found = tonumber(take()), tonumber(take()), {}
  for _, owner in ipairs(call('SMEMBERS', 'copas:holders')) do
    if not leased(owner) then
      for _, code in ipairs(call('SMEMBERS', 'copas:owned:' .. owner)) do
        if #found >= limit then return found end
        -- A room whose owner was damaged has stayed in that one's set since it was claimed.
        local room = located(code)
        if room and room[4] == 0 and room[5] <= newest then found[#found + 1] = room end
      end
    end
  end
  return found
end

function operations.public()
  -- \1 sorts after the \0 that ends the rank itself, and before any longer rank.
  local from, limit, found = '[' .. take() .. '\1', tonumber(take()), {}
  while #found < limit do
    local entries = call('ZRANGEBYLEX', 'copas:public', from, '+', 'LIMIT', 0, limit - #found)
    if #entries == 0 then break end
    for _, entry in ipairs(entries) do
      local rank, code = entry:match('(%Z*)%z?(.*)')
      local owner, summary = read(code, 'owner', 'summary')
      if owner and leased(owner) then found[#found + 1] = { summary or '', rank } end
    end
    from = '(' .. entries[#entries]
  end
  return found
end

-- Any one command, so that it too gets the checks in `replicas.lua`.
function operations.read()
  return call(unpack(ARGV, taken + 1))
end

operations.write = operations.read
