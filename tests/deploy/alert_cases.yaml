# Cases for `promtool test rules`, in its notation, one sample a minute. Each changes some series of
# a healthy pair of gateways, and names every alert that is firing at some times.
# A list gives the two gateways different values.
healthy:
  copas_active: 1+0x60
  copas_store_up: 1+0x60
  copas_store_failures_total: 0+0x60
  copas_orphaned_rooms: 0+0x60
  copas_rooms{kind="people", phase="playing"}: 40+0x60
  copas_rooms{kind="people", phase="lobby"}: 10+0x60
  copas_max_rooms: 100+0x60
  copas_nodes: 2+0x60
  copas_backup_timestamp_seconds: 0+0x60
  copas_spare_actors: 2+0x60
  copas_faults_total: 3+0x60
  copas_set_aside_total: 2+0x60
  copas_rollbacks_total: 5+0x60
  copas_memory_kills_total: 2+0x60
  copas_store_risks: 0+0x60
  copas_store_lost_timestamp_seconds: 0+0x60
  copas_store_rescues_total: 1+0x60
  copas_dropped_matches_total: 7+0x60
  copas_moves_total: 9000+600x60
  copas_move_seconds_bucket{le="0.5"}: 0+594x60
  copas_move_seconds_count: 0+600x60
  copas_timer_lateness_seconds_bucket{le="0.05"}: 0+600x60
  copas_timer_lateness_seconds_bucket{le="1.0"}: 0+600x60
  copas_timer_lateness_seconds_bucket{le="+Inf"}: 0+600x60
  copas_save_seconds_bucket{le="0.05"}: 0+600x60
  copas_save_seconds_bucket{le="1.0"}: 0+600x60
  copas_save_seconds_bucket{le="+Inf"}: 0+600x60

cases:
  - name: half full, as told by two gateways, with old faults
    series: {}
    firing: { 5m: [], 40m: [] }

  - name: one gateway dies, and comes back with its own counters at zero
    series:
      copas_active: [1+0x60, 1+0x5 stale _x9 1+0x40]
      copas_move_seconds_bucket{le="0.5"}: [0+594x60, 0+594x5 stale _x9 0+594x40]
      copas_move_seconds_count: [0+600x60, 0+600x5 stale _x9 0+600x40]
      copas_faults_total: [3+0x60, 3+0x5 stale _x9 3+0x40]
      copas_moves_total: [9000+600x60, 9000+600x5 stale _x9 18600+600x40]
    firing: { 12m: [], 18m: [], 25m: [] }

  - name: an upgrade, with a small cluster that stands by without spares
    series:
      copas_active: [1+0x19 0+0x40, 0+0x20 1+0x40]
      copas_max_rooms: [100+0x60, 10+0x19 100+0x40]
      copas_spare_actors: [2+0x60, 0+0x19 2+0x40]
      copas_nodes: [2+0x60, 0+0x19 2+0x40]
      copas_orphaned_rooms: 0+0x19 50 20 0+0x38
    firing: { 18m: [], 21m: [], 23m: [] }

  - name: every gateway is gone
    series:
      copas_active: 1+0x4 stale
      copas_store_up: 1+0x4 stale
    firing: { 6m: [], 8m: [CopasDown] }

  - name: the active cluster was removed, and the other stands by
    series:
      copas_active: 1+0x4 0+0x20
    firing: { 8m: [CopasDown] }

  - name: the store is down, and pages once
    series:
      copas_active: 1+0x4 stale
      copas_store_up: 1+0x4 0+0x20
    firing: { 5m: [], 10m: [CopasStoreDown] }

  - name: one gateway cannot reach the store
    series:
      copas_store_up: [1+0x60, 0+0x60]
    firing: { 10m: [] }

  - name: the store's disk is full, so leases lapse too, and it pages once
    series:
      copas_store_up: 1+0x4 0+0x20
      copas_store_failures_total: 0+0x4 0+240x20
      copas_orphaned_rooms: 0+0x4 50+0x20
    firing: { 5m: [], 7m: [CopasStoreDown], 14m: [CopasStoreDown] }

  - name: the store works, but some actors keep failing to save
    series:
      copas_store_failures_total: 0+0x4 0+240x20
    firing: { 8m: [], 14m: [CopasStoreFailing] }

  - name: the store comes and goes, and is never down for long
    series:
      copas_store_up: 1+0x4 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1
      copas_store_failures_total: 0+0x4 0+120x20
    firing: { 8m: [], 14m: [CopasStoreFailing], 15m: [CopasStoreFailing] }

  - name: the active cluster has no worker
    series:
      copas_nodes: 2+0x4 0+0x20
    firing: { 7m: [], 9m: [CopasNoWorkers] }

  - name: the last backup turns 13 hours old, and then one is made
    series:
      copas_backup_timestamp_seconds: -46500+0x29 1800+0x30
    firing: { 18m: [], 25m: [CopasBackupLate], 32m: [] }

  - name: a short outage of the store is counted afterwards
    series:
      copas_store_failures_total: 0+0x4 900+0x20
    firing: { 7m: [], 11m: [] }

  - name: rooms find no actor
    series:
      copas_orphaned_rooms: 0+0x4 7+0x20
    firing: { 7m: [], 9m: [CopasRoomsStranded] }

  - name: a fifth of moves are slow
    series:
      copas_move_seconds_bucket{le="0.5"}: 0+480x60
    firing: { 4m: [], 10m: [CopasMovesSlow] }

  - name: every move is slow for one minute
    series:
      copas_move_seconds_bucket{le="0.5"}: 0+600x9 5400+600x40
    firing: { 13m: [], 14m: [], 15m: [], 16m: [] }

  - name: a lone table is slow
    series:
      copas_move_seconds_bucket{le="0.5"}: 0+5x60
      copas_move_seconds_count: 0+10x60
    firing: { 20m: [] }

  - name: the cluster fills up
    series:
      copas_rooms{kind="people", phase="playing"}: 75+0x19 90+0x40
    firing: { 10m: [], 18m: [CopasNearlyFull], 24m: [CopasNearlyFull, CopasFull] }

  - name: the active cluster has no spares, and the other has
    series:
      copas_active: [1+0x60, 0+0x60]
      copas_spare_actors: [0+0x60, 2+0x60]
    firing: { 8m: [], 12m: [CopasNoSpares] }

  - name: a tenth of timers are late
    series:
      copas_timer_lateness_seconds_bucket{le="0.05"}: 0+540x60
    firing: { 10m: [], 20m: [CopasTimersLate] }

  - name: a tenth of saves are slow
    series:
      copas_save_seconds_bucket{le="0.05"}: 0+540x60
    firing: { 10m: [], 20m: [CopasStoreSlow] }

  - name: a room hits a bug
    series:
      copas_faults_total: 3+0x9 4+0x50
    firing: { 9m: [], 11m: [CopasRoomFaults], 45m: [] }

  - name: a room is set aside
    series:
      copas_set_aside_total: 2+0x9 3+0x50
    firing: { 9m: [], 11m: [CopasRoomSetAside], 45m: [] }

  - name: a failover loses a moment's writes, and running rooms notice
    series:
      copas_rollbacks_total: 5+0x9 12+0x50
    firing: { 9m: [], 11m: [CopasStoreLostWrites], 45m: [] }

  - name: an old copy is restored, and its lower counters are not taken for new faults
    series:
      copas_moves_total: 9000+600x9 2000+600x50
      copas_faults_total: 3+0x9 2+0x50
      copas_set_aside_total: 2+0x9 1+0x50
      copas_rollbacks_total: 5+0x9 4+0x50
      copas_memory_kills_total: 2+0x9 1+0x50
      copas_store_rescues_total: 1+0x9 0+0x50
      copas_dropped_matches_total: 7+0x9 3+0x50
    firing: { 9m: [], 11m: [CopasStoreLostWrites], 45m: [] }

  - name: the store is lost, and then restored
    series:
      copas_store_lost_timestamp_seconds: 0+0x9 600+0x9 0+0x40
    firing: { 9m: [], 11m: [CopasStoreLost], 21m: [] }

  - name: the store is lost, and nobody restores it for a day
    series:
      copas_active: 1+0x1500
      copas_store_lost_timestamp_seconds: 0+0x9 600+0x1490
    firing: { 24h5m: [CopasStoreLost], 24h15m: [] }

  - name: someone stops the store from waiting for its disk, and later mends that
    series:
      copas_store_risks: 0+0x9 1+0x19 0+0x30
    firing: { 12m: [], 16m: [CopasStoreAtRisk], 31m: [] }

  - name: SQLite's files are deleted, and written back
    series:
      copas_store_rescues_total: 1+0x9 2+0x50
    firing: { 9m: [], 11m: [CopasStoreRescued], 45m: [] }

  - name: saved matches give way
    series:
      copas_dropped_matches_total: 7+0x9 30+0x50
    firing: { 9m: [], 11m: [CopasMatchesDropped], 45m: [] }

  - name: Ray kills an actor for memory
    series:
      copas_memory_kills_total: 2+0x9 3+0x50
    firing: { 9m: [], 11m: [CopasMemoryKills], 45m: [] }
