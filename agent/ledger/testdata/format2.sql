-- A ledger of format 2, written on the simulated Kylin. It must never change.
BEGIN TRANSACTION;
CREATE TABLE days (
    project       TEXT NOT NULL COLLATE NOCASE,
    day           INTEGER NOT NULL, -- such as 20270102
    pushdowns     INTEGER NOT NULL,
    pushdown_time INTEGER NOT NULL,
    hits          INTEGER NOT NULL,
    saved         INTEGER NOT NULL,
    PRIMARY KEY (project, day)
);
INSERT INTO "days" VALUES('sales',20000101,12,720000,0,0);
INSERT INTO "days" VALUES('sales',20000102,3,180000,3,179400);
INSERT INTO "days" VALUES('sales',20000103,0,0,3,179400);
INSERT INTO "days" VALUES('sales',20000104,0,0,3,179400);
INSERT INTO "days" VALUES('sales',20000105,0,0,3,179400);
CREATE TABLE decisions (
    project TEXT NOT NULL COLLATE NOCASE,
    shape   INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    reason  TEXT NOT NULL,
    detail  TEXT NOT NULL,
    model   TEXT NOT NULL
);
INSERT INTO "decisions" VALUES('sales',4357750319061070468,946771200000,'building','','AUTOPILOT_ORDERS_1');
INSERT INTO "decisions" VALUES('sales',1439621880736965875,946771200000,'building','','AUTOPILOT_RETURNS_1');
INSERT INTO "decisions" VALUES('sales',6403762146312874845,946771200000,'building','','AUTOPILOT_ORDERS_1');
INSERT INTO "decisions" VALUES('sales',-2074400156894367145,946857850777,'building','','AUTOPILOT_ORDERS_1');
INSERT INTO "decisions" VALUES('sales',1439621880736965875,946771450777,'accelerated','','AUTOPILOT_RETURNS_1');
INSERT INTO "decisions" VALUES('sales',4357750319061070468,946771450777,'accelerated','','AUTOPILOT_ORDERS_1');
INSERT INTO "decisions" VALUES('sales',-2074400156894367145,946858101555,'accelerated','','AUTOPILOT_ORDERS_1');
INSERT INTO "decisions" VALUES('sales',-2074400156894367145,947031277722,'index_dropped','','AUTOPILOT_ORDERS_1');
INSERT INTO "decisions" VALUES('sales',4357750319061070468,946944752333,'index_dropped','','AUTOPILOT_ORDERS_1');
INSERT INTO "decisions" VALUES('sales',6403762146312874845,946771450777,'accelerated','','AUTOPILOT_ORDERS_1');
CREATE TABLE users (
    project TEXT NOT NULL COLLATE NOCASE,
    shape   INTEGER NOT NULL,
    name    TEXT NOT NULL COLLATE NOCASE,
    last    INTEGER NOT NULL,
    PRIMARY KEY (project, shape, name)
) WITHOUT ROWID;
CREATE TABLE former_ids (
    project TEXT NOT NULL COLLATE NOCASE,
    former  INTEGER NOT NULL,
    id      INTEGER, -- NULL until it has moved
    PRIMARY KEY (project, former)
);
INSERT INTO "former_ids" VALUES('sales',-6024668884454191204,NULL);
INSERT INTO "former_ids" VALUES('sales',-2074400156894367145,NULL);
INSERT INTO "former_ids" VALUES('sales',1439621880736965875,NULL);
INSERT INTO "former_ids" VALUES('sales',4357750319061070468,NULL);
INSERT INTO "former_ids" VALUES('sales',6403762146312874845,NULL);
CREATE TABLE installation (id TEXT NOT NULL);
INSERT INTO "installation" VALUES('325bde9608e7c29f');
CREATE TABLE journal (
    id       INTEGER PRIMARY KEY,
    project  TEXT NOT NULL COLLATE NOCASE,
    at       INTEGER NOT NULL,
    patience INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    action   TEXT NOT NULL
);
INSERT INTO "journal" VALUES(1,'sales',946771200000,10000,'create','{"kind":"create","reason":"demand","detail":"2 shapes on DW.ORDERS + SHOPS took 6m","model":{"name":"AUTOPILOT_ORDERS"},"shapes":["3c79d6d3ab7af284","58debbbe55126b5d"],"fact":"DW.ORDERS"}');
INSERT INTO "journal" VALUES(2,'sales',946771200000,10000,'configure','{"kind":"configure","reason":"no_snapshots","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"settings":{"kylin.engine.persist-flat-use-snapshot-enabled":"false","kylin.snapshot.manual-management-enabled":"true"}}');
INSERT INTO "journal" VALUES(3,'sales',946771200000,10000,'create','{"kind":"create","reason":"demand","detail":"1 shape on DW.RETURNS took 3m","model":{"name":"AUTOPILOT_RETURNS"},"shapes":["13fa90791c34e4f3"],"fact":"DW.RETURNS"}');
INSERT INTO "journal" VALUES(4,'sales',946771200000,10000,'build','{"kind":"build","reason":"demand","detail":"2 new indexes","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"indexes":[1,10001],"segments":["c80de0f9-d4d6-0e0a-c0ea-9e5112e4b595"],"tag":"kylin-autopilot:H2C2RUD52PFDIWTU6DN6LW7AU2"}');
INSERT INTO "journal" VALUES(5,'sales',946771325388,0,'build','{"kind":"build","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"job":"974e3532-5981-068a-160c-6cfea433cfe8-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6"}');
INSERT INTO "journal" VALUES(6,'sales',946771325388,10000,'build','{"kind":"build","reason":"demand","detail":"1 new index","model":{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1"},"indexes":[1],"segments":["c3b7f4e8-0f55-4dda-b641-78b5e30e4307"],"tag":"kylin-autopilot:ISGGGMBJZMBGPH6RAHFGQ7LSI6"}');
INSERT INTO "journal" VALUES(7,'sales',946771450777,0,'build','{"kind":"build","model":{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1"},"job":"905c768a-d49f-146c-f5ba-ff474368a97c-a208c12c-f0c7-b709-e0db-a5bfbf040ff0"}');
INSERT INTO "journal" VALUES(8,'sales',946857850777,10000,'extend','{"kind":"extend","reason":"demand","detail":"1 shape on DW.ORDERS + SHOPS took 3m","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"shapes":["e336400c464bf257"],"fact":"DW.ORDERS","adds":[{"model_id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","dimensions":"ORDERS.CUSTOMER,ORDERS.REGION"}]}');
INSERT INTO "journal" VALUES(9,'sales',946857850777,10000,'refresh','{"kind":"refresh","reason":"refresh_due","detail":"its data is 24h04m old","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"segments":["c80de0f9-d4d6-0e0a-c0ea-9e5112e4b595"],"all_indexes":true,"tag":"kylin-autopilot:REQPEKZOIBHSQXXJD4LOKFT6CX"}');
INSERT INTO "journal" VALUES(10,'sales',946857976166,0,'refresh','{"kind":"refresh","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"job":"369eae0b-0ca1-9112-e88d-c1218f3daa35-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6"}');
INSERT INTO "journal" VALUES(11,'sales',946857976166,10000,'refresh','{"kind":"refresh","reason":"refresh_due","detail":"its data is 24h06m old","model":{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1"},"segments":["c3b7f4e8-0f55-4dda-b641-78b5e30e4307"],"tag":"kylin-autopilot:M26GV7WTKR42DP2SZ6KF5NTTUP"}');
INSERT INTO "journal" VALUES(12,'sales',946858101555,0,'refresh','{"kind":"refresh","model":{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1"},"job":"bdd73226-2feb-6e95-03e1-37111aabff83-a208c12c-f0c7-b709-e0db-a5bfbf040ff0"}');
INSERT INTO "journal" VALUES(13,'sales',946944501555,10000,'refresh','{"kind":"refresh","reason":"refresh_due","detail":"its data is 24h04m old","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"segments":["ce6a57a6-e3cc-deec-ed33-f50988c67af6"],"tag":"kylin-autopilot:VLQPH7D7BVBYRA4Z6XMZ7KKIQE"}');
INSERT INTO "journal" VALUES(14,'sales',946944626944,0,'refresh','{"kind":"refresh","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"job":"1c4a97a6-edc2-a958-022b-22ac6ef1976f-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6"}');
INSERT INTO "journal" VALUES(15,'sales',946944626944,10000,'refresh','{"kind":"refresh","reason":"refresh_due","detail":"its data is 24h04m old","model":{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1"},"segments":["118e846e-a93b-c949-2785-535a58ae2bae"],"tag":"kylin-autopilot:6CQWZ4VLU2ZR4K6DC72K23JP42"}');
INSERT INTO "journal" VALUES(16,'sales',946944752333,0,'refresh','{"kind":"refresh","model":{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1"},"job":"5ddad83b-4e87-4068-b758-b4a2df23dd9f-a208c12c-f0c7-b709-e0db-a5bfbf040ff0"}');
INSERT INTO "journal" VALUES(17,'sales',946944752333,10000,'drop','{"kind":"drop","reason":"unread","detail":"index 1, 2.2 KiB: nobody has read it for unused_after","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"indexes":[1]}');
INSERT INTO "journal" VALUES(18,'sales',946944752333,10000,'retire','{"kind":"retire","reason":"unread","detail":"none of its indexes is wanted","model":{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1"},"indexes":[1],"cost":242000000000}');
INSERT INTO "journal" VALUES(19,'sales',947031152333,10000,'refresh','{"kind":"refresh","reason":"refresh_due","detail":"its data is 24h04m old","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"segments":["040a2076-f607-ff23-0625-7cc310113aee"],"tag":"kylin-autopilot:AYEZXBANBIV47KEPX7EIAV5MYR"}');
INSERT INTO "journal" VALUES(20,'sales',947031277722,0,'refresh','{"kind":"refresh","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"job":"7daf7bd7-b008-5fd2-dd1e-a92cf1f7ef38-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6"}');
INSERT INTO "journal" VALUES(21,'sales',947031277722,10000,'drop','{"kind":"drop","reason":"unread","detail":"index 20001, 157 KiB: nobody has read it for unused_after","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"indexes":[20001]}');
INSERT INTO "journal" VALUES(22,'sales',947117677722,10000,'refresh','{"kind":"refresh","reason":"refresh_due","detail":"its data is 24h02m old","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"segments":["36057413-850f-2a31-dd94-2033296c7e34"],"tag":"kylin-autopilot:7YQ2SZCR65GYCMC3SVICQDL6YG"}');
INSERT INTO "journal" VALUES(23,'sales',947117803111,0,'refresh','{"kind":"refresh","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"job":"3706970b-052f-16b1-5c46-ed00b70d408d-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6"}');
INSERT INTO "journal" VALUES(24,'sales',947463403111,10000,'take_offline','{"kind":"take_offline","reason":"stale","detail":"its data is 4d00h old","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"}}');
INSERT INTO "journal" VALUES(25,'sales',947463403111,10000,'refresh','{"kind":"refresh","reason":"refresh_due","detail":"its data is 4d00h old","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"segments":["d6967248-fbe6-8cc3-9c1c-dc86f6604522"],"tag":"kylin-autopilot:2FYLRBY5GUN5MGBV3QKNRKLAIF"}');
CREATE TABLE outcomes (
    entry    INTEGER PRIMARY KEY REFERENCES journal,
    state    TEXT NOT NULL,
    note     TEXT NOT NULL,
    model_id TEXT NOT NULL,
    model    TEXT NOT NULL,
    job      TEXT NOT NULL
);
INSERT INTO "outcomes" VALUES(1,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','');
INSERT INTO "outcomes" VALUES(2,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','');
INSERT INTO "outcomes" VALUES(3,'done','','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1','');
INSERT INTO "outcomes" VALUES(4,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','974e3532-5981-068a-160c-6cfea433cfe8-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(5,'finished','took 2m','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','974e3532-5981-068a-160c-6cfea433cfe8-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(6,'done','','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1','905c768a-d49f-146c-f5ba-ff474368a97c-a208c12c-f0c7-b709-e0db-a5bfbf040ff0');
INSERT INTO "outcomes" VALUES(7,'finished','took 2m','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1','905c768a-d49f-146c-f5ba-ff474368a97c-a208c12c-f0c7-b709-e0db-a5bfbf040ff0');
INSERT INTO "outcomes" VALUES(8,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','');
INSERT INTO "outcomes" VALUES(9,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','369eae0b-0ca1-9112-e88d-c1218f3daa35-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(10,'finished','took 2m','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','369eae0b-0ca1-9112-e88d-c1218f3daa35-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(11,'done','','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1','bdd73226-2feb-6e95-03e1-37111aabff83-a208c12c-f0c7-b709-e0db-a5bfbf040ff0');
INSERT INTO "outcomes" VALUES(12,'finished','took 2m','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1','bdd73226-2feb-6e95-03e1-37111aabff83-a208c12c-f0c7-b709-e0db-a5bfbf040ff0');
INSERT INTO "outcomes" VALUES(13,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','1c4a97a6-edc2-a958-022b-22ac6ef1976f-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(14,'finished','took 2m','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','1c4a97a6-edc2-a958-022b-22ac6ef1976f-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(15,'done','','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1','5ddad83b-4e87-4068-b758-b4a2df23dd9f-a208c12c-f0c7-b709-e0db-a5bfbf040ff0');
INSERT INTO "outcomes" VALUES(16,'finished','took 2m','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1','5ddad83b-4e87-4068-b758-b4a2df23dd9f-a208c12c-f0c7-b709-e0db-a5bfbf040ff0');
INSERT INTO "outcomes" VALUES(17,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','');
INSERT INTO "outcomes" VALUES(18,'done','backup in /var/lib/kylin-autopilot/backups/sales-AUTOPILOT_RETURNS_1-20000104T001232.zip','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1','');
INSERT INTO "outcomes" VALUES(19,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','7daf7bd7-b008-5fd2-dd1e-a92cf1f7ef38-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(20,'finished','took 2m','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','7daf7bd7-b008-5fd2-dd1e-a92cf1f7ef38-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(21,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','');
INSERT INTO "outcomes" VALUES(22,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','3706970b-052f-16b1-5c46-ed00b70d408d-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(23,'finished','took 2m','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','3706970b-052f-16b1-5c46-ed00b70d408d-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
INSERT INTO "outcomes" VALUES(24,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','');
INSERT INTO "outcomes" VALUES(25,'done','','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1','051c9d6d-bc0a-79ca-cd63-68ee8362ec8e-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6');
CREATE TABLE payback (
    project      TEXT NOT NULL COLLATE NOCASE,
    model_id     TEXT NOT NULL,
    at           INTEGER NOT NULL,
    hits         INTEGER NOT NULL,
    saved        INTEGER NOT NULL,
    other_hits   INTEGER NOT NULL,
    reads        INTEGER NOT NULL,
    refresh_time INTEGER NOT NULL,
    build_time   INTEGER NOT NULL
);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',946771322000,0,0,0,0,0,122000);
INSERT INTO "payback" VALUES('sales','a208c12c-f0c7-b709-e0db-a5bfbf040ff0',946771446388,0,0,0,0,0,121000);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',946857850777,0,0,0,3,0,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',946857850777,3,179400,0,0,0,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',946857973777,0,0,0,0,123000,0);
INSERT INTO "payback" VALUES('sales','a208c12c-f0c7-b709-e0db-a5bfbf040ff0',946858097166,0,0,0,0,121000,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',946944501555,0,0,0,3,0,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',946944501555,3,179400,0,0,0,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',946944624555,0,0,0,0,123000,0);
INSERT INTO "payback" VALUES('sales','a208c12c-f0c7-b709-e0db-a5bfbf040ff0',946944747944,0,0,0,0,121000,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',947031152333,0,0,0,3,0,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',947031152333,3,179400,0,0,0,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',947031274333,0,0,0,0,122000,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',947117677722,0,0,0,3,0,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',947117677722,3,179400,0,0,0,0);
INSERT INTO "payback" VALUES('sales','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6',947117798722,0,0,0,0,121000,0);
CREATE TABLE pending (entry INTEGER PRIMARY KEY REFERENCES journal);
CREATE TABLE records (
    project TEXT NOT NULL COLLATE NOCASE,
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    doc     TEXT NOT NULL,
    PRIMARY KEY (project, kind, key)
);
INSERT INTO "records" VALUES('sales','mark','usage_moved','"2000-01-06T00:14:37.722573014Z"');
INSERT INTO "records" VALUES('sales','mark','usage_seen','"2000-01-10T00:16:43.111512016Z"');
INSERT INTO "records" VALUES('sales','mark','usage_counted','"2000-01-05T00:12:32.333634012Z"');
INSERT INTO "records" VALUES('sales','cursor','','{"from":"2000-01-05T22:59:37.722Z","seen":[34]}');
INSERT INTO "records" VALUES('sales','source','DW.CLICKS','{"use":{"today":"2000-01-01T20:00:00Z"}}');
INSERT INTO "records" VALUES('sales','snapshots','','{}');
INSERT INTO "records" VALUES('sales','finding','SELECT COUNT(*) FROM "DW"."ORDERS"','{"rows":1000000,"at":"2000-01-02T00:00:00Z"}');
INSERT INTO "records" VALUES('sales','finding','SELECT "ID" FROM "DW"."SHOPS" GROUP BY "ID" HAVING COUNT(*) > 1 LIMIT 1','{"rows":0,"at":"2000-01-10T00:16:43.111512016Z"}');
INSERT INTO "records" VALUES('sales','finding','SELECT COUNT(*) FROM "DW"."RETURNS"','{"rows":1000000,"at":"2000-01-02T00:00:00Z"}');
INSERT INTO "records" VALUES('sales','model','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1","own":true,"graph":{"fact":"DW.ORDERS","left":["DW.ORDERS.SHOP=DW.SHOPS.ID"],"core":["DW.ORDERS"]},"first_seen":"2000-01-02T00:00:00Z","online":false,"storage":2224,"usage":12,"shrank":"2000-01-05T00:14:37.722573014Z","offline":{"reason":"stale","detail":"its data is 4d00h old"},"offline_build":947117798722,"indexes":{"10001":{"usage":12,"idle":"2000-01-10T00:16:43.111512016Z","last_read":"2000-01-06T00:14:37.722573014Z","fate":"in_use","due":"2000-01-08T00:14:37.722573014Z"}},"segments":[{"end":9223372036854775807,"days":{"from":0,"to":2932896},"built":true,"confirmed":"2000-01-06T00:14:37.722Z"}]}');
INSERT INTO "records" VALUES('sales','model','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1","own":true,"graph":{"fact":"DW.RETURNS","core":["DW.RETURNS"]},"first_seen":"2000-01-02T00:00:00Z","online":false,"storage":1824,"gone":"unread","gone_at":"2000-01-04T00:12:32.333634012Z","cost":242000000000,"indexes":{"1":{"idle":"2000-01-02T00:04:10.777878004Z","fate":"unread"}},"segments":[{"end":9223372036854775807,"days":{"from":0,"to":2932896},"built":true,"confirmed":"2000-01-04T00:10:26.944Z"}]}');
INSERT INTO "records" VALUES('sales','advice','','[]');
INSERT INTO "records" VALUES('','mark','served','"2000-01-10T00:16:43.111512016Z"');
INSERT INTO "records" VALUES('sales','dropped','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6:1','{"model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"fact":"DW.ORDERS","id":1,"table":false,"origin":"recommended","dimensions":["SHOPS.NAME"],"measures":["COUNT_ALL","SUM_ORDERS_AMOUNT"],"shard_by":[],"size":2224,"reason":"unread","dropped":"2000-01-04T00:12:32.333634012Z"}');
INSERT INTO "records" VALUES('sales','dropped','a208c12c-f0c7-b709-e0db-a5bfbf040ff0:1','{"model":{"id":"a208c12c-f0c7-b709-e0db-a5bfbf040ff0","name":"AUTOPILOT_RETURNS_1"},"fact":"DW.RETURNS","id":1,"table":false,"origin":"recommended","dimensions":["RETURNS.CAUSE"],"measures":["COUNT_ALL"],"shard_by":[],"size":1824,"reason":"unread","dropped":"2000-01-04T00:12:32.333634012Z"}');
INSERT INTO "records" VALUES('sales','dropped','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6:20001','{"model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"fact":"DW.ORDERS","id":20001,"table":false,"origin":"recommended","dimensions":["ORDERS.CUSTOMER","ORDERS.REGION"],"measures":["COUNT_ALL","SUM_ORDERS_AMOUNT"],"shard_by":[],"size":161024,"reason":"unread","dropped":"2000-01-05T00:14:37.722573014Z"}');
INSERT INTO "records" VALUES('sales','job','051c9d6d-bc0a-79ca-cd63-68ee8362ec8e-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','{"id":"051c9d6d-bc0a-79ca-cd63-68ee8362ec8e-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","model":{"id":"06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","name":"AUTOPILOT_ORDERS_1"},"kind":"refresh","submitted":"2000-01-10T00:16:43.111512016Z","status":"RUNNING"}');
CREATE TABLE runs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    started INTEGER NOT NULL,
    summary TEXT NOT NULL
);
INSERT INTO "runs" VALUES(1,946771200000,'{"started":"2000-01-02T00:00:00Z","ended":"2000-01-02T00:04:10.777878004Z","run_again_by":"2000-01-05T00:00:00Z","projects":[{"project":"sales","harvested":true,"pushdown_queries":12,"shapes":4,"pushdown_seconds":720,"actions":[{"kind":"create","model":"AUTOPILOT_ORDERS_1","reason":"demand","detail":"2 shapes on DW.ORDERS + SHOPS took 6m","state":"done","shapes":2},{"kind":"configure","model":"AUTOPILOT_ORDERS_1","reason":"no_snapshots","state":"done"},{"kind":"create","model":"AUTOPILOT_RETURNS_1","reason":"demand","detail":"1 shape on DW.RETURNS took 3m","state":"done","shapes":1},{"kind":"build","model":"AUTOPILOT_ORDERS_1","reason":"demand","detail":"2 new indexes","state":"done","indexes":[1,10001],"job":"974e3532-5981-068a-160c-6cfea433cfe8-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6"},{"kind":"build","model":"AUTOPILOT_ORDERS_1","state":"finished","note":"took 2m","job":"974e3532-5981-068a-160c-6cfea433cfe8-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6","job_seconds":122},{"kind":"build","model":"AUTOPILOT_RETURNS_1","reason":"demand","detail":"1 new index","state":"done","indexes":[1],"job":"905c768a-d49f-146c-f5ba-ff474368a97c-a208c12c-f0c7-b709-e0db-a5bfbf040ff0"},{"kind":"build","model":"AUTOPILOT_RETURNS_1","state":"finished","note":"took 2m","job":"905c768a-d49f-146c-f5ba-ff474368a97c-a208c12c-f0c7-b709-e0db-a5bfbf040ff0","job_seconds":121}],"shape_groups":[{"reason":"accelerated","model":"AUTOPILOT_ORDERS_1","shapes":2,"pushdown_seconds":360,"costliest_shape":"3c79d6d3ab7af284"},{"reason":"accelerated","model":"AUTOPILOT_RETURNS_1","shapes":1,"pushdown_seconds":180,"costliest_shape":"13fa90791c34e4f3"},{"reason":"live_table","detail":"DW.CLICKS is asked about the current day","shapes":1,"pushdown_seconds":180,"costliest_shape":"ac641391d4c24f9c"}]}]}');
INSERT INTO "runs" VALUES(6,947463403111,'{"started":"2000-01-10T00:16:43.111512016Z","ended":"2000-01-10T00:17:43.111512016Z","projects":[{"project":"sales","harvested":true,"pushdown_queries":0,"shapes":0,"pushdown_seconds":0,"actions":[{"kind":"take_offline","model":"AUTOPILOT_ORDERS_1","reason":"stale","detail":"its data is 4d00h old","state":"done"},{"kind":"refresh","model":"AUTOPILOT_ORDERS_1","reason":"refresh_due","detail":"its data is 4d00h old","state":"done","job":"051c9d6d-bc0a-79ca-cd63-68ee8362ec8e-06ca0a95-b7e8-25c7-f4fd-ae57518e21d6"}],"shape_groups":[{"reason":"stale","detail":"its data is 4d00h old","model":"AUTOPILOT_ORDERS_1","shapes":3,"pushdown_seconds":540,"costliest_shape":"3c79d6d3ab7af284"}],"errors":["the deadline cut the work short after 60s; the next run carries on"]}]}');
CREATE TABLE shapes (
    project       TEXT NOT NULL COLLATE NOCASE,
    id            INTEGER NOT NULL,
    runs          INTEGER NOT NULL DEFAULT 0,
    time          INTEGER NOT NULL DEFAULT 0,
    first         INTEGER NOT NULL DEFAULT 0,
    last          INTEGER NOT NULL DEFAULT 0,
    scanned_bytes INTEGER NOT NULL DEFAULT 0,
    scanned_rows  INTEGER NOT NULL DEFAULT 0,
    hits          INTEGER NOT NULL DEFAULT 0,
    hit_time      INTEGER NOT NULL DEFAULT 0,
    last_hit      INTEGER NOT NULL DEFAULT 0,
    reason        TEXT NOT NULL DEFAULT '',
    detail        TEXT NOT NULL DEFAULT '',
    model_id      TEXT NOT NULL DEFAULT '',
    model         TEXT NOT NULL DEFAULT '',
    index_id      INTEGER NOT NULL DEFAULT 0,
    decided       INTEGER NOT NULL DEFAULT 0,
    submitted     INTEGER NOT NULL DEFAULT 0,
    verified      INTEGER NOT NULL DEFAULT 0,
    proven        INTEGER NOT NULL DEFAULT 0,
    unserved      INTEGER NOT NULL DEFAULT 0,
    run           INTEGER NOT NULL DEFAULT 0, -- the last that saw it pushed down, or judged it
    sample        TEXT NOT NULL, hit_sample  TEXT NOT NULL DEFAULT '', user        TEXT NOT NULL DEFAULT '', compared    TEXT NOT NULL DEFAULT '', compared_at INTEGER NOT NULL DEFAULT 0, compare_note TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (project, id)
);
INSERT INTO "shapes" VALUES('sales',4357750319061070468,3,180000,946756800000,946756800000,25000000,250000,0,0,0,'stale','its data is 4d00h old','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1',0,947463403111,0,946771450777,1,0,6,'select s.name, sum(o.amount) from dw.orders o left join dw.shops s on o.shop = s.id group by s.name','','','',0,'');
INSERT INTO "shapes" VALUES('sales',1439621880736965875,3,180000,946756800000,946756800000,25000000,250000,0,0,0,'index_dropped','','a208c12c-f0c7-b709-e0db-a5bfbf040ff0','AUTOPILOT_RETURNS_1',0,946944752333,0,946771450777,1,0,3,'select cause, count(*) from dw.returns group by cause','','','',0,'');
INSERT INTO "shapes" VALUES('sales',-6024668884454191204,3,180000,946756800000,946756800000,25000000,250000,0,0,0,'live_table','DW.CLICKS is asked about the current day','','',0,946771200000,0,0,0,180000,1,'select count(*) from dw.clicks where dt = current_date','','','',0,'');
INSERT INTO "shapes" VALUES('sales',6403762146312874845,3,180000,946756800000,946756800000,25000000,250000,12,2400,947103277722,'stale','its data is 4d00h old','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1',0,947463403111,0,946771450777,1,0,6,'select city, sum(amount) from dw.orders group by city','','','',0,'');
INSERT INTO "shapes" VALUES('sales',-2074400156894367145,3,180000,946843450777,946843450777,25000000,250000,0,0,0,'stale','its data is 4d00h old','06ca0a95-b7e8-25c7-f4fd-ae57518e21d6','AUTOPILOT_ORDERS_1',0,947463403111,0,946858101555,1,0,6,'select region, sum(amount) from dw.orders where customer = ''Jane Roe'' group by region','','','',0,'');
CREATE INDEX shapes_by_time ON shapes (project, time);
CREATE INDEX shapes_by_project ON shapes (project);
CREATE INDEX decisions_by_shape ON decisions (project, shape);
CREATE TRIGGER keep_decision AFTER UPDATE OF reason ON shapes
WHEN old.reason <> '' AND (old.reason <> new.reason OR old.model <> new.model) BEGIN
    INSERT INTO decisions VALUES (old.project, old.id, old.decided, old.reason, old.detail, old.model);
END;
CREATE TRIGGER forget_decisions AFTER DELETE ON shapes BEGIN
    DELETE FROM decisions WHERE project = old.project AND shape = old.id;
END;
CREATE INDEX journal_by_time ON journal (project, at, id, kind);
CREATE INDEX outcomes_by_model ON outcomes (model_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',6);
COMMIT;
PRAGMA user_version = 2;
