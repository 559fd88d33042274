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
INSERT INTO "installation" VALUES('23fd54d7d7695534');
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
INSERT INTO "records" VALUES('other1','adoption','975835de-1c97-56ce-f75f-04cbb5a1a1dd','{"was_online":true,"shapes":["58debbbe55126b5d","e336400c464bf257"]}');
INSERT INTO "records" VALUES('other1','advice','','[]');
INSERT INTO "records" VALUES('other1','ban','15f9b0a066578f86','[{"fact":"DW.ORDERS","dimensions":["ORDERS.CITY"],"measures":["COUNT_ALL","SUM_ORDERS_AMOUNT"]},{"fact":"DW.ORDERS","dimensions":[],"measures":["COUNT_ALL","SUM_ORDERS_AMOUNT"]}]');
INSERT INTO "records" VALUES('other1','change','1:aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"run":1,"entry":1,"at":"2000-01-01T00:02:00Z","kind":"create","model":{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_ORDERS_1"},"indexes":[1],"shapes":["e336400c464bf257"],"undone":true}');
INSERT INTO "records" VALUES('other1','clock','','{"skew":-2592000388939002,"doubt":1,"since":"2000-01-02T00:04:05.388939002Z","seen":"2000-01-02T00:04:05.388939002Z"}');
INSERT INTO "records" VALUES('other1','cursor','','{"from":"1999-12-31T22:45:00Z","seen":[1,1,1]}');
INSERT INTO "records" VALUES('other1','dropped','bb7b49ab-8801-cf70-4888-c80c52609446:1','{"model":{"id":"bb7b49ab-8801-cf70-4888-c80c52609446","name":"AUTOPILOT_RETURNS_1"},"fact":"DW.RETURNS","id":1,"table":false,"origin":"recommended","dimensions":["RETURNS.CAUSE"],"measures":["COUNT_ALL"],"shard_by":[],"size":1824,"reason":"taken_back","dropped":"2000-01-01T00:10:16.166817006Z"}');
INSERT INTO "records" VALUES('other1','finding','SELECT COUNT(*) FROM "DW"."STORES"','{"rows":100,"at":"2000-01-02T06:00:00Z"}');
INSERT INTO "records" VALUES('other1','job','89242d2d-d9d4-a40d-3819-4096aa235df7-aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"89242d2d-d9d4-a40d-3819-4096aa235df7-aeaf52fe-be70-6064-d484-a1e7c35a0b13","model":{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_ORDERS_1"},"kind":"build","submitted":"2000-01-01T00:06:05.388939002Z","days":[{"from":0,"to":2932896}],"segments":["088712be-8a58-2fca-6fc5-530939fb94c3"],"indexes":[10001],"new_work":true,"adds":true,"estimate":{"estimated_source_bytes":100000000,"estimated_build_seconds":121,"estimated_storage_bytes":161024},"status":"PENDING"}');
INSERT INTO "records" VALUES('other1','job_costs','','[{"bytes":100000,"took":121000000000}]');
INSERT INTO "records" VALUES('other1','mark','looked','"2000-01-01T00:00:00Z"');
INSERT INTO "records" VALUES('other1','model','aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_ORDERS_1","own":true,"graph":{"fact":"DW.ORDERS","core":["DW.ORDERS"]},"first_seen":"2000-01-02T00:00:00Z","watch":{"fact":{"name":"DW.ORDERS","columns":["AMOUNT","CUSTOMER","REGION"],"known":[{"from":0,"to":2932896}],"parts":[{"from":0,"to":2932896,"rows":1000010,"names":16546209676436189994,"content":4353505686094091174,"days":1,"lengths":[100002000010000],"looked":"2000-01-02T00:15:00Z","read":"2000-01-02T00:15:00Z","changed":"2000-01-02T00:05:00Z"}],"looked":"2000-01-02T00:15:00Z"},"for":"3nedxqga2y1dy","tried":"2000-01-02T00:15:00Z"},"dark":"2000-01-02T00:05:00Z","online":false,"segments":[{"id":"088712be-8a58-2fca-6fc5-530939fb94c3","end":9223372036854775807,"days":{"from":0,"to":2932896},"built":true,"last_build":946771321000,"confirmed":"2000-01-02T00:02:05.388939002Z","loaded":"2000-01-02T00:00:00Z","looked":"2000-01-02T00:15:00Z","used":true,"held":{"fact":{"rows":1000000,"names":13345538717964787392,"content":4272842185953440640}},"loading":{"at":"2000-01-02T00:15:00Z","held":{"fact":{"rows":1000010,"names":16546209676436189994,"content":4353505686094091174}},"refresh":true},"changes":[{"table":"DW.ORDERS","share":0.00001}],"rebuilds":[{"at":"2000-01-02T00:05:00Z","table":"DW.ORDERS"}]}],"last_build":946771321000,"storage":161024,"hold":{"reason":"source_changed","detail":"DW.ORDERS has changed"},"offline":{"reason":"source_changed","detail":"DW.ORDERS has changed"},"offline_build":946771321000,"indexes":{"1":{"columns":"ORDERS.CUSTOMER, ORDERS.REGION, COUNT_ALL, SUM_ORDERS_AMOUNT","size":161024,"probes":1,"idle":"2000-01-02T00:02:05.388939002Z","hits_from":"2000-01-02T00:02:05.388939002Z","by_agent":true,"was_built":true,"fate":"in_use","due":"2000-02-06T00:02:05.388939002Z"}}}');
INSERT INTO "records" VALUES('other2','model','aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_ORDERS_1","own":true,"graph":{"fact":"DW.ORDERS","core":["DW.ORDERS"]},"first_seen":"2000-01-01T00:02:00Z","online":false,"last_build":946685286388,"storage":161024,"usage":2,"shrank":"2000-01-01T00:10:24.166817006Z","gone":"taken_back","gone_at":"2000-01-02T00:10:32.166817006Z","indexes":{"1":{"columns":"ORDERS.CUSTOMER, ORDERS.REGION, COUNT_ALL, SUM_ORDERS_AMOUNT","size":161024,"usage":1,"idle":"2000-01-01T00:04:05.388939002Z","hits_from":"2000-01-01T00:04:05.388939002Z","by_agent":true,"was_built":true,"fate":"in_use","due":"2000-02-05T00:04:05.388939002Z"}}}');
INSERT INTO "records" VALUES('other3','model','50f5647d-2380-309d-baa3-2132e1340f17','{"id":"50f5647d-2380-309d-baa3-2132e1340f17","name":"AUTOPILOT_DAILY_1","own":true,"graph":{"fact":"DW.DAILY","inner":["DW.DAILY.STORE=DW.STORES.ID"],"core":["DW.DAILY","DW.STORES"]},"partition":"DAILY.DT","first_seen":"2000-01-02T06:00:00Z","reach":10955,"dark":"2000-01-02T06:00:00Z","online":false,"offline":{"reason":"recutting","detail":"by DT"},"indexes":{"1":{"columns":"DAILY.DT, STORES.NAME, COUNT_ALL, SUM_DAILY_AMOUNT","idle":"2000-01-02T06:00:00Z","hits_from":"2000-01-02T06:00:00Z","by_agent":true,"owed":true}}}');
INSERT INTO "records" VALUES('other4','model','aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_ORDERS_1","own":true,"graph":{"fact":"DW.ORDERS","core":["DW.ORDERS"]},"first_seen":"2000-01-02T00:00:00Z","watch":{"fact":{"name":"DW.ORDERS","columns":["AMOUNT","CUSTOMER","REGION"]},"for":"3nedxqga2y1dy","failing":"2000-01-02T00:00:00Z","failure":{"reason":"look_failed","detail":"DW.ORDERS: Job aborted due to stage failure: executor lost while executing SQL: SELECT * FROM (SELECT ? AS N, CAST(P AS STRING) AS P, COUNT(*) AS R, SUM(CAST(xxhash64(F) AS DECIMAL(?,?))) AS F, SUM(CAST(L AS DECIMAL(?,?))) AS L, SUM(CAST(H AS DECIMAL(?,?))) AS H FROM (SELECT ?…"}},"dark":"2000-01-02T00:00:00Z","online":true,"segments":[{"id":"088712be-8a58-2fca-6fc5-530939fb94c3","end":9223372036854775807,"days":{"from":0,"to":2932896},"confirmed":"2000-01-02T00:00:00Z","loaded":"2000-01-02T00:00:00Z","loading":{"at":"2000-01-02T00:00:00Z"}}],"indexes":{"1":{"columns":"ORDERS.CUSTOMER, ORDERS.REGION, COUNT_ALL, SUM_ORDERS_AMOUNT","idle":"2000-01-02T00:00:00Z","hits_from":"2000-01-02T00:00:00Z","by_agent":true,"owed":true}}}');
INSERT INTO "records" VALUES('other5','model','aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_ORDERS_1","own":false,"graph":{"fact":"DW.ORDERS","core":["DW.ORDERS"]},"first_seen":"2000-01-01T00:04:05.388939002Z","foreign":true,"dark":"2000-01-01T00:04:05.388939002Z","online":false,"storage":161024,"indexes":null}');
INSERT INTO "records" VALUES('other6','model','aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_DAILY_1","own":false,"graph":{"fact":"DW.DAILY","core":["DW.DAILY"]},"first_seen":"2000-01-02T06:00:00Z","watch":{"fact":{"name":"DW.DAILY","partition":{"column":"DT","format":"yyyy-MM-dd","type":"text"},"columns":["AMOUNT","CITY","DT"],"known":[{"from":0,"to":2932896}],"parts":[{"from":10937,"to":10951,"rows":14000,"names":17621741598781437768,"content":13105273326539591264,"days":16383,"lengths":[1400000000],"looked":"2000-01-02T06:04:10.777878004Z","read":"2000-01-02T06:02:05.388939002Z"},{"from":10951,"to":10952,"rows":1000,"names":12078977051267967512,"content":15067897118927025200,"days":1,"lengths":[100000000],"looked":"2000-01-02T06:02:05.388939002Z","read":"2000-01-02T06:00:00Z"},{"from":10952,"to":10953,"rows":1000,"names":17925140894020470048,"content":11416050243022087928,"days":1,"lengths":[100000000],"looked":"2000-01-02T06:02:05.388939002Z","read":"2000-01-02T06:00:00Z"},{"from":10953,"to":10954,"rows":1000,"names":8715812369319078728,"content":15256117646503559512,"days":1,"lengths":[100000000],"looked":"2000-01-02T06:02:05.388939002Z","read":"2000-01-02T06:00:00Z"},{"from":10954,"to":10955,"rows":1000,"names":206423431830954832,"content":13738041669969249776,"days":1,"lengths":[100000000],"looked":"2000-01-02T06:02:05.388939002Z","read":"2000-01-02T06:00:00Z"},{"from":10955,"to":10956,"rows":1000,"names":4998256898200860528,"content":3316027558190840520,"days":1,"lengths":[100000000],"looked":"2000-01-02T06:02:05.388939002Z","read":"2000-01-02T06:00:00Z"},{"from":10956,"to":10957,"rows":1000,"names":10986281361799482696,"content":28562208092318240,"days":1,"lengths":[100000000],"looked":"2000-01-02T06:02:05.388939002Z","read":"2000-01-02T06:00:00Z"}],"looked":"2000-01-02T06:04:10.777878004Z"},"for":"3jk8otpq90pop"},"dark":"2000-01-02T06:04:10.777878004Z","online":true,"segments":[{"id":"baee56f3-2e22-3007-9d28-42cf02c0f9fd","end":9223372036854775807,"days":{"from":0,"to":2932896},"confirmed":"2000-01-02T06:04:10.777Z","loaded":"2000-01-02T06:04:10.777Z"}],"indexes":{"1":{"columns":"DAILY.CITY, DAILY.DT, COUNT_ALL, SUM_DAILY_AMOUNT","probes":1,"idle":"2000-01-02T06:04:10.777878004Z","hits_from":"2000-01-02T06:04:10.777878004Z","by_agent":true,"was_built":true,"fate":"not_built"}}}');
INSERT INTO "records" VALUES('other7','model','aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_DAILY_1","own":true,"graph":{"fact":"DW.DAILY","core":["DW.DAILY"]},"partition":"DAILY.DT","first_seen":"2000-01-02T06:00:00Z","unpruned":true,"dark":"2000-01-02T06:00:00Z","online":false,"offline":{"reason":"recutting","detail":"by DT"},"indexes":{"1":{"columns":"DAILY.CITY, DAILY.DT, COUNT_ALL, SUM_DAILY_AMOUNT","idle":"2000-01-02T06:00:00Z","hits_from":"2000-01-02T06:00:00Z","by_agent":true,"owed":true}}}');
INSERT INTO "records" VALUES('other8','model','6707e833-3343-cb0f-90f3-aaed67a24c36','{"id":"6707e833-3343-cb0f-90f3-aaed67a24c36","name":"AUTOPILOT_RETURNS_1","own":true,"graph":{"fact":"DW.RETURNS","core":["DW.RETURNS"]},"first_seen":"2000-01-02T00:10:32.166817006Z","watch":{"fact":{"name":"DW.RETURNS","columns":["CAUSE"],"known":[{"from":0,"to":2932896}],"parts":[{"from":0,"to":2932896,"rows":1000000,"names":10325433496588095680,"content":14678884463947151296,"days":1,"lengths":[100000000000000],"looked":"2000-01-02T00:10:32.166817006Z","read":"2000-01-02T00:10:32.166817006Z"}],"looked":"2000-01-02T00:10:32.166817006Z"},"for":"32i8vwa1i6a08"},"online":true,"segments":[{"id":"d0b1b125-e467-daaf-17b9-6b9515824128","end":9223372036854775807,"days":{"from":0,"to":2932896},"built":true,"last_build":946771953166,"confirmed":"2000-01-02T00:10:32.166817006Z","loaded":"2000-01-02T00:10:32.166817006Z","looked":"2000-01-02T00:10:32.166817006Z","used":true,"held":{"fact":{"rows":1000000,"names":10325433496588095680,"content":14678884463947151296}},"ended":"2000-01-02T00:12:37.555756008Z"}],"last_build":946771953166,"storage":1824,"indexes":{"1":{"columns":"RETURNS.CAUSE, COUNT_ALL","size":1824,"idle":"2000-01-02T00:12:37.555756008Z","hits_from":"2000-01-02T00:12:37.555756008Z","by_agent":true,"was_built":true,"returned":true}}}');
INSERT INTO "records" VALUES('other9','model','943ff9fc-99de-8f03-ae9b-71a31d422e93','{"id":"943ff9fc-99de-8f03-ae9b-71a31d422e93","name":"AUTOPILOT_DAILY_1","own":true,"graph":{"fact":"DW.DAILY","core":["DW.DAILY"]},"first_seen":"2000-01-01T06:02:00Z","moving":"DAILY.DT","dark":"2000-01-01T06:02:00Z","online":true,"segments":[{"id":"c4ca37b7-f8ad-8aff-e1ec-8deaabc4ba58","end":9223372036854775807,"days":{"from":0,"to":2932896},"confirmed":"2000-01-01T06:02:00Z","loaded":"2000-01-01T06:02:00Z"}],"offline":{"reason":"recutting","detail":"by DT"},"indexes":{"1":{"columns":"DAILY.DT, DAILY.CITY, COUNT_ALL, SUM_DAILY_AMOUNT","idle":"2000-01-01T06:02:00Z","hits_from":"2000-01-01T06:02:00Z","by_agent":true,"owed":true}}}');
INSERT INTO "records" VALUES('other10','model','aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_DAILY_1","own":true,"graph":{"fact":"DW.DAILY","core":["DW.DAILY"]},"first_seen":"2000-01-02T06:00:00Z","watch":{"fact":{"name":"DW.DAILY","columns":["AMOUNT","CITY","DT"]},"for":"2q3jmcvz5oi0a","tried":"2000-01-02T06:11:10.777878004Z"},"dark":"2000-01-02T06:06:10.777878004Z","online":true,"segments":[{"id":"7daf7bd7-b008-5fd2-dd1e-a92cf1f7ef38","end":9223372036854775807,"days":{"from":0,"to":2932896},"confirmed":"2000-01-03T06:12:10.777Z","loaded":"2000-01-03T06:12:10.777Z"}],"usage":4,"indexes":{"1":{"columns":"DAILY.CITY, DAILY.DT, COUNT_ALL, SUM_DAILY_AMOUNT","usage":4,"idle":"2000-01-03T06:12:10.777878004Z","last_read":"2000-01-03T06:12:10.777878004Z","hits_from":"2000-01-03T06:12:10.777878004Z","by_agent":true,"was_built":true,"fate":"in_use","due":"2000-02-06T06:02:05.388939002Z"}}}');
INSERT INTO "records" VALUES('other11','model','aeaf52fe-be70-6064-d484-a1e7c35a0b13','{"id":"aeaf52fe-be70-6064-d484-a1e7c35a0b13","name":"AUTOPILOT_ORDERS_1","own":true,"graph":{"fact":"DW.ORDERS","core":["DW.ORDERS"]},"first_seen":"2000-01-02T00:00:00Z","watch":{"fact":{"name":"DW.ORDERS","columns":["AMOUNT","CUSTOMER","REGION"],"known":[{"from":0,"to":2932896}],"parts":[{"from":0,"to":2932896,"rows":1000040,"names":9632230837829676048,"content":17997477821765312742,"days":1,"lengths":[100008000160000],"doubtful":true,"looked":"2000-01-03T03:08:00Z","read":"2000-01-03T03:03:00Z","changed":"2000-01-03T03:08:00Z"}],"looked":"2000-01-03T03:08:00Z"},"for":"3nedxqga2y1dy","tried":"2000-01-03T03:08:00Z"},"online":true,"segments":[{"id":"d0b1b125-e467-daaf-17b9-6b9515824128","end":9223372036854775807,"days":{"from":0,"to":2932896},"built":true,"last_build":946868701000,"confirmed":"2000-01-03T03:05:05.388939002Z","loaded":"2000-01-03T03:03:00Z","looked":"2000-01-03T03:08:00Z","used":true,"held":{"fact":{"rows":1000030,"names":16038603961680200430,"content":17997477821765312742}},"changes":[{"table":"DW.ORDERS","share":0.00000999970000899973}],"rebuilds":[{"at":"2000-01-03T03:08:00Z","table":"DW.ORDERS"}]}],"last_build":946868701000,"storage":161024,"usage":1,"indexes":{"1":{"columns":"ORDERS.CUSTOMER, ORDERS.REGION, COUNT_ALL, SUM_ORDERS_AMOUNT","size":161024,"usage":1,"idle":"2000-01-03T03:03:00Z","hits_from":"2000-01-03T03:03:00Z","by_agent":true,"was_built":true,"fate":"in_use","due":"2000-02-07T03:03:00Z"}}}');
INSERT INTO "records" VALUES('other1','names','','["DW.ORDERS","DW.RETURNS","DW.SHOPS"]');
INSERT INTO "records" VALUES('other1','server','','{"default_database":"DW","semi_automatic_mode":true,"push_down_enabled":true,"frequency_time_window":"MONTH","low_frequency_threshold":0,"storage_quota_size":10995116277760,"package_version":"5.0.0.0-SNAPSHOT","project_id":"910a2dec-8902-5cc1-f320-3e9039f4a821","role":"ADMINISTRATION","settings":{},"sql_limit":200,"zone":"GMT+00:00"}');
INSERT INTO "records" VALUES('other1','snapshots','','{}');
INSERT INTO "records" VALUES('other1','source','DW.DAILY','{"described":"2000-01-01T06:02:00Z","partition":{"column":"DT","format":"yyyy-MM-dd","type":"text"},"oldest":10857,"partitions":101,"rows_each":898,"use":{"spellings":{"DT":{"yyyy-MM-dd":"2000-01-01T06:00:00Z"}}},"row_bytes":100.0019998400128,"changed":"2000-01-01T09:07:00Z","busy":"2000-01-01T09:07:00Z","today":{"day":10957,"rows":50,"seen":"2000-01-01T09:00:00Z","grown":true}}');
INSERT INTO "records" VALUES('other2','source','DW.DAILY','{"described":"2000-01-02T06:00:00Z","partition":{"column":"DT","format":"yyyy-MM-dd","type":"text"},"oldest":10937,"partitions":20,"rows_each":1000,"row_bytes":100,"max_rows":1,"timed_out":"2000-01-03T06:10:26.94469501Z"}');
INSERT INTO "records" VALUES('other3','source','DW.DAILY','{"described":"2000-01-01T06:03:00Z","partition":{"column":"DT","format":"yyyy-MM-dd","type":"text"},"oldest":10937,"partitions":20,"rows_each":1000,"use":{"today":"2000-01-01T06:07:10.777Z","clock_hit":"2000-01-01T06:07:10.777Z"},"row_bytes":100}');
INSERT INTO "records" VALUES('other4','source','DW.DAILY','{"described":"2000-01-02T06:00:00Z","partition":{"column":"DT","format":"yyyy-MM-dd","type":"text"},"junk":true,"oldest":10857,"partitions":100,"rows_each":1000,"row_bytes":100}');
INSERT INTO "records" VALUES('other5','source','DW.DAILY','{"described":"2000-01-02T06:00:00Z","partition":{"column":"DT","format":"yyyy-MM-dd","type":"text"},"oldest":10857,"partitions":100,"rows_each":1000,"use":{"spellings":{"DT":{"other":"2000-01-02T06:04:10.777Z"}}},"row_bytes":100}');
INSERT INTO "records" VALUES('other1','spent','comparisons','{"262968":0}');
INSERT INTO "records" VALUES('other1','version','aeaf52fe-be70-6064-d484-a1e7c35a0b13/entry','{"now":1483736352477435580,"replaced":{}}');
INSERT INTO "records" VALUES('other1','veto','DW.RETURNS|RETURNS.CAUSE|COUNT_ALL','{"model":{"id":"bb7b49ab-8801-cf70-4888-c80c52609446","name":"AUTOPILOT_RETURNS_1"},"index":{"fact":"DW.RETURNS","dimensions":["RETURNS.CAUSE"],"measures":["COUNT_ALL"]}}');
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
CREATE TABLE users (
    project TEXT NOT NULL COLLATE NOCASE,
    shape   INTEGER NOT NULL,
    name    TEXT NOT NULL COLLATE NOCASE,
    last    INTEGER NOT NULL,
    PRIMARY KEY (project, shape, name)
) WITHOUT ROWID;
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
CREATE TRIGGER forget_users AFTER DELETE ON shapes BEGIN
    DELETE FROM users WHERE project = old.project AND shape = old.id;
END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',6);
COMMIT;
PRAGMA user_version = 2;
