BEGIN TRANSACTION;
CREATE TABLE batches (
        id TEXT PRIMARY KEY, schedule TEXT NOT NULL, settings TEXT NOT NULL, date TEXT NOT NULL, owner TEXT,
        started_at REAL NOT NULL, finished_at REAL, status TEXT, summary TEXT, announced INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "batches" VALUES('nightly-1','nightly','{"cron":"30 1 * * *","timezone":"Europe/Brussels","scenarios":["s.yaml"],"set":[],"priority":0,"drift":0.1,"webhook":null,"keep":30}','2027-01-02',NULL,1.79890243298813962938e+09,1.79890243299178695683e+09,'healthy','{"format_version": 1, "id": "nightly-1", "schedule": "nightly", "date": "2027-01-02", "status": "healthy", "runs": [{"id": "nightly_run", "name": "s", "state": "healthy", "message": "", "folder": "/results/1", "compared_with": null, "changes": []}], "drift": [], "text": "nightly, 2027-01-02: healthy\n  s: healthy, /results/1\nThere are no earlier results to compare with."}',0);
CREATE TABLE needs (run TEXT PRIMARY KEY, keys TEXT NOT NULL);
CREATE TABLE runs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, state TEXT NOT NULL,
        priority INTEGER NOT NULL, folder TEXT NOT NULL, "order" TEXT NOT NULL, owner TEXT, batch TEXT,
        submitted_at REAL NOT NULL, started_at REAL, progressed_at REAL, finished_at REAL,
        steps INTEGER NOT NULL DEFAULT 0, steps_done INTEGER NOT NULL DEFAULT 0, activity TEXT NOT NULL DEFAULT '[]',
        message TEXT NOT NULL DEFAULT '', trace TEXT NOT NULL DEFAULT '', figures TEXT NOT NULL DEFAULT '{}',
        cancelling INTEGER NOT NULL DEFAULT 0, restarts INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "runs" VALUES(1,'nightly_run','s','healthy',0,'/results/1','{"scenario":"s.yaml","overrides":[],"folder":"/study","date":"2027-01-02","priority":0,"expansions":{}}',NULL,'nightly-1',1.79890243298904180528e+09,NULL,NULL,1.79890243299024152759e+09,0,0,'[]','','','{"base": {"vehicles": {"mean": 60, "low": null, "high": null, "replications": 1}}}',0,0);
INSERT INTO "runs" VALUES(2,'waiting_run','s','queued',0,'/results/2','{"scenario":"s.yaml","overrides":["seed=2"],"folder":"/study","date":"2027-01-02","priority":0,"expansions":{}}',NULL,NULL,1.79890243300675320621e+09,NULL,NULL,NULL,0,0,'[]','','','{}',0,0);
CREATE TABLE schedules (name TEXT PRIMARY KEY, handled_until REAL NOT NULL);
INSERT INTO "schedules" VALUES('nightly',1798850000.0);
CREATE TABLE tallies (name TEXT NOT NULL, label TEXT NOT NULL, value REAL NOT NULL, PRIMARY KEY (name, label));
CREATE INDEX runs_by_state ON runs (state, priority DESC, number);
CREATE INDEX runs_by_batch ON runs (batch, finished_at);
COMMIT;
PRAGMA user_version = 1;
