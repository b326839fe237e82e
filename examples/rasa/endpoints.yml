tracker_store:
  type: SQL
  dialect: sqlite
  db: tracker.db
