# Add this to alerts.yaml wherever `copas backup` runs on a schedule. The limit is in hours.
groups:
  - name: copas-backup
    rules:
      - alert: CopasBackupLate
        # The time is 0 until the first copy, so a schedule that has never worked fires too.
        expr: |
          (time() - max by (job) (copas_backup_timestamp_seconds{job="copas"})) / 3600 > 13
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: The store has no recent backup.
          runbook: docs/runbook.md#copasbackuplate
