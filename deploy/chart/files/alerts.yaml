# `page` means that players are suffering now, and `ticket` that they may later.
# Usable as it is in any Prometheus that scrapes every gateway under job="copas".
#
# What the store counts is the same at every gateway, so those metrics take `max`, not `sum`.
# They fall when the store loses its last writes. `increase` would take that for a restart from
# zero, and count every old event again, so the alerts on rare events use `delta`.
# Capacity belongs to one cluster, so it is taken from the gateways of the active one.
groups:
  - name: copas
    rules:
      - alert: CopasDown
        # A gateway that cannot read the store does not know who is active, and has its own alert.
        expr: |
          absent(copas_active{job="copas"} == 1)
            unless on () max(copas_store_up{job="copas"}) == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No gateway of the active cluster is serving, so nobody can play.
          runbook: docs/runbook.md#copasdown

      - alert: CopasNoWorkers
        expr: |
          max by (job) (copas_nodes{job="copas"} and copas_active{job="copas"} == 1) == 0
        for: 3m
        labels: { severity: page }
        annotations:
          summary: The active cluster has no worker, so no room can run.
          runbook: docs/runbook.md#copasnoworkers

      - alert: CopasStoreDown
        expr: max by (job) (copas_store_up{job="copas"}) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: The store cannot be reached or takes no writes, so every game holds still.
          runbook: docs/runbook.md#copasstoredown

      - alert: CopasStoreFailing
        # This and the next follow from a store that takes no writes, which has its own alert.
        # A store that comes and goes never fires that one, so it must not hold these back.
        expr: |
          max by (job) (rate(copas_store_failures_total{job="copas"}[2m])) > 0.5
            unless max by (job) (max_over_time(copas_store_up{job="copas"}[1m])) == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Room actors keep failing to save, so their games stop and start.
          runbook: docs/runbook.md#copasstorefailing

      - alert: CopasRoomsStranded
        expr: |
          max by (job) (copas_orphaned_rooms{job="copas"}) > 0
            unless max by (job) (max_over_time(copas_store_up{job="copas"}[1m])) == 0
        for: 3m
        labels: { severity: page }
        annotations:
          summary: "{{ $value }} rooms have no actor, so their games hold still."
          runbook: docs/runbook.md#copasroomsstranded

      - alert: CopasMovesSlow
        # The second half keeps a lone table's hiccup from waking anyone.
        expr: |
          1 - sum by (job) (rate(copas_move_seconds_bucket{job="copas", le="0.5"}[5m]))
            / sum by (job) (rate(copas_move_seconds_count{job="copas"}[5m])) > 0.05
          and sum by (job) (rate(copas_move_seconds_count{job="copas"}[5m])) > 0.5
        for: 6m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of moves take over half a second."
          runbook: docs/runbook.md#copasmovesslow

      - alert: CopasFull
        expr: |
          max by (job) (
            sum without (kind, phase) (copas_rooms{job="copas"})
              / (copas_max_rooms{job="copas"} and copas_active{job="copas"} == 1)
          ) >= 0.99
        for: 2m
        labels: { severity: page }
        annotations:
          summary: The cluster is at its limit, so people cannot create rooms.
          runbook: docs/runbook.md#copasfull

      - alert: CopasNearlyFull
        expr: |
          max by (job) (
            sum without (kind, phase) (copas_rooms{job="copas"})
              / (copas_max_rooms{job="copas"} and copas_active{job="copas"} == 1)
          ) > 0.8
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the cluster's rooms are in use."
          runbook: docs/runbook.md#copasnearlyfull

      - alert: CopasNoSpares
        expr: |
          max by (job) (copas_spare_actors{job="copas"} and copas_active{job="copas"} == 1) == 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: No spare actor is ready, so new and recovered rooms have to share.
          runbook: docs/runbook.md#copasnospares

      - alert: CopasTimersLate
        expr: |
          histogram_quantile(0.99,
            max by (job, le) (rate(copas_timer_lateness_seconds_bucket{job="copas"}[5m]))
          ) > 0.5
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Bots move late, which is the first sign of overloaded workers.
          runbook: docs/runbook.md#copastimerslate

      - alert: CopasStoreSlow
        expr: |
          histogram_quantile(0.99,
            max by (job, le) (rate(copas_save_seconds_bucket{job="copas"}[5m]))
          ) > 0.1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Saves are slow, and every move waits for one.
          runbook: docs/runbook.md#copasstoreslow

      - alert: CopasRoomFaults
        expr: max by (job) (delta(copas_faults_total{job="copas"}[30m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: A bug made a room load its last save again.
          runbook: docs/runbook.md#copasroomfaults

      - alert: CopasRoomSetAside
        expr: max by (job) (delta(copas_set_aside_total{job="copas"}[30m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: A room was set aside, and its game waits for an operator to restore it.
          runbook: docs/runbook.md#copasroomsetaside

      - alert: CopasStoreLostWrites
        # Only a room that was running can notice. After a restart, the sign is that moves fell.
        expr: |
          max by (job) (delta(copas_rollbacks_total{job="copas"}[30m])) > 0
            or max by (job) (resets(copas_moves_total{job="copas"}[30m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: The store lost its last writes, so games went back to an earlier point.
          runbook: docs/runbook.md#copasstorelostwrites

      - alert: CopasStoreLost
        # The time is 0 if no store was lost, and again after a restore.
        expr: |
          time() - (max by (job) (copas_store_lost_timestamp_seconds{job="copas"}) > 0) < 86400
        labels: { severity: page }
        annotations:
          summary: The store was lost or emptied, and its games wait in a backup.
          runbook: docs/runbook.md#copasstorelost

      - alert: CopasStoreAtRisk
        expr: max by (job) (copas_store_risks{job="copas"}) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The store's settings could lose acknowledged moves, or cannot be checked.
          runbook: docs/runbook.md#copasstoreatrisk

      - alert: CopasStoreRescued
        expr: max by (job) (delta(copas_store_rescues_total{job="copas"}[30m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: Something deleted SQLite's files, and the server wrote them back.
          runbook: docs/runbook.md#copasstorerescued

      - alert: CopasMatchesDropped
        expr: max by (job) (delta(copas_dropped_matches_total{job="copas"}[30m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: Saved matches were dropped for want of space.
          runbook: docs/runbook.md#copasmatchesdropped

      - alert: CopasMemoryKills
        expr: max by (job) (delta(copas_memory_kills_total{job="copas"}[30m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: Ray killed an actor because its node was nearly out of memory.
          runbook: docs/runbook.md#copasmemorykills
