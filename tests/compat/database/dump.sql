BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE attachments (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	node_uuid VARCHAR(36) NOT NULL, 
	port_uuid VARCHAR(36), 
	portgroup_uuid VARCHAR(36), 
	address VARCHAR(17), 
	purpose VARCHAR(32) NOT NULL, 
	vif_id VARCHAR(255), 
	vif TEXT NOT NULL, 
	via_extra BOOLEAN NOT NULL, 
	accepted BOOLEAN NOT NULL, 
	goal VARCHAR(32) NOT NULL, 
	state VARCHAR(32) NOT NULL, 
	reason TEXT, 
	failure VARCHAR(64), 
	wired BOOLEAN NOT NULL, 
	sent TEXT, 
	seen VARCHAR(32), 
	borrowed TEXT NOT NULL, 
	fence BIGINT, 
	create_open_until DOUBLE, 
	queued_on VARCHAR(36), 
	deadline DOUBLE, 
	next_try_at DOUBLE, 
	failed_tries INTEGER NOT NULL, 
	started_at DOUBLE, 
	asked_by TEXT, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_attachments_node_uuid FOREIGN KEY(node_uuid) REFERENCES nodes (uuid), 
	CONSTRAINT fk_attachments_port_uuid FOREIGN KEY(port_uuid) REFERENCES ports (uuid), 
	CONSTRAINT fk_attachments_portgroup_uuid FOREIGN KEY(portgroup_uuid) REFERENCES portgroups (uuid), 
	CONSTRAINT uq_attachments_port_uuid_purpose UNIQUE (port_uuid, purpose), 
	CONSTRAINT uq_attachments_portgroup_uuid_purpose UNIQUE (portgroup_uuid, purpose), 
	CONSTRAINT uq_attachments_uuid UNIQUE (uuid), 
	CONSTRAINT uq_attachments_vif_id UNIQUE (vif_id)
);
INSERT INTO "attachments" VALUES(1,'2bffe288-9105-4f18-ad9e-bf8c4eb83007','de311ca7-f592-4793-96eb-9dab8fa865a9','357d647c-7b4f-454a-bdf7-2ae1d0f0ddd0',NULL,'52:54:54:f6:9a:c3','tenant','b81d77a7-91fc-4548-ad10-2047fce6d8fe','{"id": "b81d77a7-91fc-4548-ad10-2047fce6d8fe"}',0,1,'wired','active',NULL,NULL,1,'{"host": "de311ca7-f592-4793-96eb-9dab8fa865a9", "profile": {"local_link_information": [{"switch_id": "52:e8:22:84:01:44", "switch_info": "sw1", "port_id": "eth-ac941a59c13a"}], "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:54:54:f6:9a:c3", "client_id": null}','6ef9297e4e4b2f9c','["52:54:54:f6:9a:c3"]',NULL,NULL,NULL,1.79827083223186969754e+09,NULL,0,1.7982699322318696976e+09,'["req-af4257a5-ae1d-4f53-b1b2-bd5836d04af3", "anonymous", null]','2026-12-26 07:25:32.232560','2026-12-26 07:25:32.251474');
INSERT INTO "attachments" VALUES(2,'ed9084f4-6390-4981-8ba1-d5626f957e33','d1d88e0c-8dfc-49a5-9ddc-37d92466610f',NULL,'c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6','52:20:94:54:4b:e8','tenant','e7e749e9-3dd6-4334-bf7f-f2fa64fa0444','{"id": "e7e749e9-3dd6-4334-bf7f-f2fa64fa0444"}',0,1,'wired','active',NULL,NULL,1,'{"host": "d1d88e0c-8dfc-49a5-9ddc-37d92466610f", "profile": {"local_link_information": [{"switch_id": "52:99:f4:d6:2f:af", "switch_info": "sw1", "port_id": "eth-d57caebc3730"}, {"switch_id": "52:5f:69:92:9b:a5", "switch_info": "sw1", "port_id": "eth-26c28b4ab871"}], "local_group_information": {"id": "c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6", "name": null, "bond_mode": "active-backup", "bond_properties": {}}, "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:20:94:54:4b:e8", "client_id": null}','c4b8afc196a1ceb9','["52:20:94:54:4b:e8"]',NULL,NULL,NULL,1.79827083227958083155e+09,NULL,0,1.79826993227958083156e+09,'["req-50deeee3-e6aa-4bba-8336-a7242dc55d27", "anonymous", null]','2026-12-26 07:25:32.280359','2026-12-26 07:25:32.291244');
INSERT INTO "attachments" VALUES(3,'2d100e4d-6b2c-43f1-a8e6-932e7a9bc577','9a38b54e-f9f1-41b0-9dba-c0b6dbc2fa81','9a205bc2-367d-4fb6-8d2b-1712857c22fc',NULL,'52:e5:29:cf:a6:43','tenant','vif-standalone-port','{"id": "vif-standalone-port", "vlan": 100}',0,1,'wired','active',NULL,NULL,1,NULL,NULL,'[]',NULL,NULL,NULL,1.79827083230442833902e+09,NULL,0,1.79826993230442833899e+09,'["req-117e4367-9219-4bdf-a289-0ea6ab1875ff", "anonymous", null]','2026-12-26 07:25:32.305212','2026-12-26 07:25:32.308413');
INSERT INTO "attachments" VALUES(4,'47c6d7fc-be4c-40fb-a7be-ab8e23394aa7','3aecb634-0384-4373-ae3e-8463886ddb93',NULL,'8f11b790-1b04-490d-b0d9-7e20280d6a3c','52:72:7e:2f:3f:18','tenant','vif-standalone-bond','{"id": "vif-standalone-bond", "vlan": 100}',0,1,'wired','active',NULL,NULL,1,NULL,NULL,'[]',NULL,NULL,NULL,1.79827083232519721982e+09,NULL,0,1.79826993232519721983e+09,'["req-172b4b29-9e70-4e7b-8cbb-26d4158c38da", "anonymous", null]','2026-12-26 07:25:32.325980','2026-12-26 07:25:32.329093');
INSERT INTO "attachments" VALUES(5,'fa83d2ab-adc6-4af3-a345-9633a13ea833','a6eb3376-570a-448d-808b-1e671c14d03c','53534052-7e7a-49e2-b9f6-b2de672d8b2f',NULL,'52:97:1e:7a:ab:19','tenant','fdacc11d-5a81-4ba1-815a-cfbf034053d3','{"id": "fdacc11d-5a81-4ba1-815a-cfbf034053d3"}',0,1,'wired','active',NULL,NULL,1,'{"host": "a6eb3376-570a-448d-808b-1e671c14d03c", "profile": {"local_link_information": [{"switch_id": "52:88:b6:46:c0:70", "switch_info": "sw1", "port_id": "eth-0e44eab1b50b"}], "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:97:1e:7a:ab:19", "client_id": null}','eb65ad4a076f8117','["52:97:1e:7a:ab:19"]',NULL,NULL,NULL,1.79827083234370231623e+09,NULL,0,1.79826993234370231629e+09,'["req-88e84825-a277-4600-97ff-49d0643ba4a3", "anonymous", null]','2026-12-26 07:25:32.344479','2026-12-26 07:25:32.358138');
INSERT INTO "attachments" VALUES(6,'e0bca3e5-85e7-424c-b5eb-cbc65b4c5fb8','8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','tenant','f5df24ab-5630-49a3-b188-5eab5dc624d1','{"id": "f5df24ab-5630-49a3-b188-5eab5dc624d1"}',0,1,'held','attached',NULL,NULL,0,'{"host": "", "profile": {}, "vnic_type": null, "mac": "52:db:26:91:b2:07", "client_id": null}','071e31b7ef1cf524','["52:db:26:91:b2:07"]',NULL,NULL,NULL,1.79827083240414214134e+09,NULL,0,1.7982699324041421413e+09,'["req-49c83097-c0c0-41ca-9d59-2ffa7e522032", "anonymous", null]','2026-12-26 07:25:32.390777','2026-12-26 07:25:32.419782');
INSERT INTO "attachments" VALUES(7,'f4658d84-277a-4412-8302-97eaa738255b','8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','provisioning','d03e7bf3-c8fa-46ee-91ce-0a87d6ea25a5','{"dhcp_options": [], "network_id": "00000000-0000-4000-8000-000000000001"}',0,1,'wired','active',NULL,NULL,1,'{"host": "8f8f95a6-6415-4a6d-9bd6-aa85630a48c9", "profile": {"local_link_information": [{"switch_id": "52:57:ed:1d:2c:3c", "switch_info": "sw1", "port_id": "eth-ccb673c85129"}], "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:db:26:91:b2:07", "client_id": null}','cd148a98468b64a7','[]',NULL,NULL,NULL,1.79827083241846942896e+09,NULL,0,1.79826993241846942901e+09,'["req-49c83097-c0c0-41ca-9d59-2ffa7e522032", "anonymous", null]','2026-12-26 07:25:32.419268','2026-12-26 07:25:32.462704');
INSERT INTO "attachments" VALUES(8,'4eba19eb-7e11-476f-ada8-bc20e991ec9f','8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','f6409023-3e14-468d-8942-1071e53ca3a3',NULL,'52:1b:89:16:3e:88','provisioning','473d0018-6160-43d9-9df7-98377016822b','{"dhcp_options": [], "network_id": "00000000-0000-4000-8000-000000000001"}',0,1,'wired','active',NULL,NULL,1,'{"host": "8f8f95a6-6415-4a6d-9bd6-aa85630a48c9", "profile": {"local_link_information": [{"switch_id": "52:6e:03:65:7e:0d", "switch_info": "sw1", "port_id": "eth-f7b965796803"}], "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:1b:89:16:3e:88", "client_id": null}','0de9269ff45522dc','[]',NULL,NULL,NULL,1.7982708324184989929e+09,NULL,0,1.79826993241849899295e+09,'["req-49c83097-c0c0-41ca-9d59-2ffa7e522032", "anonymous", null]','2026-12-26 07:25:32.419313','2026-12-26 07:25:32.469752');
INSERT INTO "attachments" VALUES(9,'8fd3a89d-f2f0-4705-b569-e4f1e4ebf8e3','e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','e52e3e37-6167-4735-b936-7e084764a75e',NULL,'52:b4:d4:ce:52:bb','tenant','17d5e962-d0c3-47b1-aefd-0e1f406b03b1','{"id": "17d5e962-d0c3-47b1-aefd-0e1f406b03b1"}',0,1,'wired','error','Neutron port 17d5e962-d0c3-47b1-aefd-0e1f406b03b1 has the status DOWN.',NULL,1,'{"host": "e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9", "profile": {"local_link_information": [{"switch_id": "52:dc:d1:a9:ff:f3", "switch_info": "sw1", "port_id": "eth-a929a9eaca93"}], "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:b4:d4:ce:52:bb", "client_id": null}','c1579e7501b13431','["52:b4:d4:ce:52:bb"]',NULL,NULL,NULL,1.79827083249383568768e+09,NULL,0,1.7982699324938356876e+09,'["req-d52e7010-d93c-42a5-b060-618a1e37716c", "anonymous", null]','2026-12-26 07:25:32.494590','2026-12-26 07:25:32.517910');
INSERT INTO "attachments" VALUES(10,'25475246-c575-47a5-89c7-b96dca5c25e2','69b4417e-987c-4b8e-893e-4d0877f17811','0ac1d709-e348-4b7e-a8dc-570d0c009672',NULL,'52:84:90:63:67:7c','tenant','714ff68d-4d57-4b67-ac29-09a582c1ce6c','{"id": "714ff68d-4d57-4b67-ac29-09a582c1ce6c"}',0,1,'wired','binding',NULL,NULL,1,'{"host": "69b4417e-987c-4b8e-893e-4d0877f17811", "profile": {"local_link_information": [{"switch_id": "52:67:89:94:4e:2e", "switch_info": "sw1", "port_id": "eth-694cffc82461"}], "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:84:90:63:67:7c", "client_id": null}','a496a0e3a2683868','["52:84:90:63:67:7c"]',3,NULL,NULL,1.79827083256665372842e+09,1.79826993256665372848e+09,0,1.79826993256665372848e+09,'["req-eace6414-600d-4362-9fba-285c4637e6f9", "anonymous", null]','2026-12-26 07:25:32.558952','2026-12-26 07:25:32.572044');
INSERT INTO "attachments" VALUES(11,'9909d912-c726-4aa9-b0ea-7277c2dfc161','cba628b0-9d6f-461e-acc4-8929aa7afcd8','6c7bb6ac-1bba-4b1c-8b43-22316339da83',NULL,'52:7f:ae:08:10:33','tenant','2b408bcf-d608-4f0e-b614-807c80580006','{"id": "2b408bcf-d608-4f0e-b614-807c80580006"}',0,0,'wired','binding',NULL,NULL,1,'{"host": "cba628b0-9d6f-461e-acc4-8929aa7afcd8", "profile": {"local_link_information": [{"switch_id": "52:0f:0e:56:26:f1", "switch_info": "sw1", "port_id": "eth-6e1b27332c67"}], "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:7f:ae:08:10:33", "client_id": null}','38758cd5e7cd06c7','["52:7f:ae:08:10:33"]',1,NULL,NULL,1.79827083258997321131e+09,1.79826993258997321132e+09,0,1.79826993258997321132e+09,'["req-316c08e3-57f2-493d-8f8f-4c9861abd232", "anonymous", null]','2026-12-26 07:25:32.590735','2026-12-26 07:25:32.593895');
INSERT INTO "attachments" VALUES(12,'7bede05f-35f3-4371-8bb5-0bbc2c30f7c1','620e489d-0022-4cbd-9978-c0f3bce723aa','356982ad-c027-4d4b-ada6-06e3d807be0a',NULL,'52:cf:76:ca:4d:d3','tenant','vif-standalone-attaching','{"id": "vif-standalone-attaching", "vlan": 100}',0,0,'wired','binding',NULL,NULL,1,NULL,NULL,'[]',NULL,NULL,NULL,1.7982708326072647572e+09,1.7982708326072647572e+09,0,1.79826993260726475712e+09,'["req-2cff6625-54ce-46d3-997d-ce132b8be0e9", "anonymous", null]','2026-12-26 07:25:32.608038',NULL);
INSERT INTO "attachments" VALUES(13,'5fadae01-4f17-4516-aaa3-7a0ffa991b9a','72f52a1e-bc74-4277-806a-e6fa60f01db5','56e3c795-c6a1-4f3d-bff9-32c74f4fba28',NULL,'52:8b:23:68:ce:70','tenant','abe55ba0-7c6a-42a5-a05a-cf62198d0c11','{"id": "abe55ba0-7c6a-42a5-a05a-cf62198d0c11"}',0,1,'released','detaching',NULL,NULL,1,'{"host": "72f52a1e-bc74-4277-806a-e6fa60f01db5", "profile": {"local_link_information": [{"switch_id": "52:5f:b9:3e:3b:9c", "switch_info": "sw1", "port_id": "eth-f1ef8b15ee04"}], "physical_network": "physnet1"}, "vnic_type": "baremetal", "mac": "52:8b:23:68:ce:70", "client_id": null}','d7c38d7379db4df0','["52:8b:23:68:ce:70"]',4,NULL,NULL,1.79827005392590808866e+09,1.79826993392590808867e+09,0,1.79826993392590808867e+09,'["req-aacf8004-e0d8-4a66-844b-5e25c9e55a6d", "anonymous", null]','2026-12-26 07:25:32.630667','2026-12-26 07:25:33.935500');
INSERT INTO "attachments" VALUES(14,'776df05a-9e7a-47c6-b40c-e8a6742aae86','d20d1ad4-f06e-4adb-a14f-afa799dbe684','fcff1374-2b72-4d5f-94cf-1e22eb912420',NULL,'52:06:ca:bf:ce:0f','tenant','vif-standalone-detaching','{"id": "vif-standalone-detaching", "vlan": 100}',0,1,'released','detaching',NULL,NULL,1,NULL,NULL,'[]',NULL,NULL,NULL,1.79827005397920894618e+09,1.79827005397920894618e+09,0,1.79826993397920894624e+09,'["req-02ceb10b-40fa-4f9f-b0a1-317d946c5277", "anonymous", null]','2026-12-26 07:25:33.967669','2026-12-26 07:25:33.980301');
CREATE TABLE chassis (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	description VARCHAR(255), 
	extra TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_chassis_uuid UNIQUE (uuid)
);
CREATE TABLE conductors (
	uuid VARCHAR(36) NOT NULL, 
	host VARCHAR(255) NOT NULL, 
	started_at DOUBLE NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (uuid)
);
INSERT INTO "conductors" VALUES('d1dc4764-3d4d-4cb3-b439-78e0084242e0','serve',1798269931.88911,1.79826993390798377985e+09);
CREATE TABLE history (
	id INTEGER NOT NULL, 
	sequence BIGINT, 
	uuid VARCHAR(36) NOT NULL, 
	action VARCHAR(32) NOT NULL, 
	state VARCHAR(32), 
	code VARCHAR(64), 
	reason TEXT, 
	node_uuid VARCHAR(36) NOT NULL, 
	node_name VARCHAR(255), 
	owner VARCHAR(255), 
	lessee VARCHAR(255), 
	attachment_uuid VARCHAR(36), 
	purpose VARCHAR(32), 
	vif_id VARCHAR(255), 
	port_uuid VARCHAR(36), 
	portgroup_uuid VARCHAR(36), 
	address VARCHAR(17), 
	caller TEXT NOT NULL, 
	request_id VARCHAR(64) NOT NULL, 
	conductor VARCHAR(255) NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_history_sequence UNIQUE (sequence)
);
INSERT INTO "history" VALUES(1,1,'e5866ddc-a047-4403-ac09-8dc597b0aefa','target','tenant',NULL,NULL,'de311ca7-f592-4793-96eb-9dab8fa865a9','neutron-port',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-0164ae9c-6ea9-49f6-a00a-6650cb3ec409','serve','2026-12-26 07:25:32.071705');
INSERT INTO "history" VALUES(2,2,'234c0029-e437-4a42-afab-c4342e06e02f','network_state','ready',NULL,NULL,'de311ca7-f592-4793-96eb-9dab8fa865a9','neutron-port',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-0164ae9c-6ea9-49f6-a00a-6650cb3ec409','serve','2026-12-26 07:25:32.071767');
INSERT INTO "history" VALUES(3,3,'e094e70b-d285-4922-bcc6-f936827b2c1d','vif_state','attaching',NULL,NULL,'de311ca7-f592-4793-96eb-9dab8fa865a9','neutron-port',NULL,NULL,'2bffe288-9105-4f18-ad9e-bf8c4eb83007','tenant','b81d77a7-91fc-4548-ad10-2047fce6d8fe','357d647c-7b4f-454a-bdf7-2ae1d0f0ddd0',NULL,'52:54:54:f6:9a:c3','anonymous','req-af4257a5-ae1d-4f53-b1b2-bd5836d04af3','serve','2026-12-26 07:25:32.232913');
INSERT INTO "history" VALUES(4,4,'de305eff-f89d-4bde-b688-3ee971674e1f','vif_state','binding',NULL,NULL,'de311ca7-f592-4793-96eb-9dab8fa865a9','neutron-port',NULL,NULL,'2bffe288-9105-4f18-ad9e-bf8c4eb83007','tenant','b81d77a7-91fc-4548-ad10-2047fce6d8fe','357d647c-7b4f-454a-bdf7-2ae1d0f0ddd0',NULL,'52:54:54:f6:9a:c3','anonymous','req-af4257a5-ae1d-4f53-b1b2-bd5836d04af3','serve','2026-12-26 07:25:32.238620');
INSERT INTO "history" VALUES(5,5,'06c9c8cf-2984-452b-b1b1-663323a6228d','event',NULL,NULL,'network.bind_port','de311ca7-f592-4793-96eb-9dab8fa865a9','neutron-port',NULL,NULL,'2bffe288-9105-4f18-ad9e-bf8c4eb83007','tenant','b81d77a7-91fc-4548-ad10-2047fce6d8fe','357d647c-7b4f-454a-bdf7-2ae1d0f0ddd0',NULL,'52:54:54:f6:9a:c3','anonymous','req-406965fc-5d52-4543-b427-8eae6fbb1243','serve','2026-12-26 07:25:32.251388');
INSERT INTO "history" VALUES(6,6,'4d5c32d5-f164-480a-a704-c10763564dac','attach','active',NULL,NULL,'de311ca7-f592-4793-96eb-9dab8fa865a9','neutron-port',NULL,NULL,'2bffe288-9105-4f18-ad9e-bf8c4eb83007','tenant','b81d77a7-91fc-4548-ad10-2047fce6d8fe','357d647c-7b4f-454a-bdf7-2ae1d0f0ddd0',NULL,'52:54:54:f6:9a:c3','anonymous','req-af4257a5-ae1d-4f53-b1b2-bd5836d04af3','serve','2026-12-26 07:25:32.251415');
INSERT INTO "history" VALUES(7,7,'7fedd8ab-1b2d-448b-8cd0-c21ea7334d1c','target','tenant',NULL,NULL,'d1d88e0c-8dfc-49a5-9ddc-37d92466610f','neutron-bond',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-b5b619a8-e146-45db-a02c-c5227a4cf226','serve','2026-12-26 07:25:32.273557');
INSERT INTO "history" VALUES(8,8,'a83b4527-2546-4b80-b52c-bc81a7f8571d','network_state','ready',NULL,NULL,'d1d88e0c-8dfc-49a5-9ddc-37d92466610f','neutron-bond',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-b5b619a8-e146-45db-a02c-c5227a4cf226','serve','2026-12-26 07:25:32.273591');
INSERT INTO "history" VALUES(9,9,'f09bb771-dd67-44d7-a5d4-de43966feb45','vif_state','attaching',NULL,NULL,'d1d88e0c-8dfc-49a5-9ddc-37d92466610f','neutron-bond',NULL,NULL,'ed9084f4-6390-4981-8ba1-d5626f957e33','tenant','e7e749e9-3dd6-4334-bf7f-f2fa64fa0444',NULL,'c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6','52:20:94:54:4b:e8','anonymous','req-50deeee3-e6aa-4bba-8336-a7242dc55d27','serve','2026-12-26 07:25:32.280530');
INSERT INTO "history" VALUES(10,10,'653af651-efbc-4b7a-85ce-0df2bdef31ef','vif_state','binding',NULL,NULL,'d1d88e0c-8dfc-49a5-9ddc-37d92466610f','neutron-bond',NULL,NULL,'ed9084f4-6390-4981-8ba1-d5626f957e33','tenant','e7e749e9-3dd6-4334-bf7f-f2fa64fa0444',NULL,'c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6','52:20:94:54:4b:e8','anonymous','req-50deeee3-e6aa-4bba-8336-a7242dc55d27','serve','2026-12-26 07:25:32.283101');
INSERT INTO "history" VALUES(11,11,'229b4b5e-505e-4946-bd9c-fce2f308e387','event',NULL,NULL,'network.bind_port','d1d88e0c-8dfc-49a5-9ddc-37d92466610f','neutron-bond',NULL,NULL,'ed9084f4-6390-4981-8ba1-d5626f957e33','tenant','e7e749e9-3dd6-4334-bf7f-f2fa64fa0444',NULL,'c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6','52:20:94:54:4b:e8','anonymous','req-2cdbf82f-71db-4851-8a20-d860c3b4a1e5','serve','2026-12-26 07:25:32.291128');
INSERT INTO "history" VALUES(12,12,'4e680ad8-1f2a-4af2-bfcd-1e557f61698b','attach','active',NULL,NULL,'d1d88e0c-8dfc-49a5-9ddc-37d92466610f','neutron-bond',NULL,NULL,'ed9084f4-6390-4981-8ba1-d5626f957e33','tenant','e7e749e9-3dd6-4334-bf7f-f2fa64fa0444',NULL,'c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6','52:20:94:54:4b:e8','anonymous','req-50deeee3-e6aa-4bba-8336-a7242dc55d27','serve','2026-12-26 07:25:32.291151');
INSERT INTO "history" VALUES(13,13,'2928cca7-63a7-4aa0-8614-bb7ab286bbac','target','tenant',NULL,NULL,'9a38b54e-f9f1-41b0-9dba-c0b6dbc2fa81','standalone-port',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-27c274ab-24b1-44fe-acbd-0006028f97b9','serve','2026-12-26 07:25:32.301191');
INSERT INTO "history" VALUES(14,14,'e0bd06e8-4776-4408-8053-d63f11e687e8','network_state','ready',NULL,NULL,'9a38b54e-f9f1-41b0-9dba-c0b6dbc2fa81','standalone-port',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-27c274ab-24b1-44fe-acbd-0006028f97b9','serve','2026-12-26 07:25:32.301220');
INSERT INTO "history" VALUES(15,15,'e69377ac-af0c-4023-a292-e90b505ef658','vif_state','binding',NULL,NULL,'9a38b54e-f9f1-41b0-9dba-c0b6dbc2fa81','standalone-port',NULL,NULL,'2d100e4d-6b2c-43f1-a8e6-932e7a9bc577','tenant','vif-standalone-port','9a205bc2-367d-4fb6-8d2b-1712857c22fc',NULL,'52:e5:29:cf:a6:43','anonymous','req-117e4367-9219-4bdf-a289-0ea6ab1875ff','serve','2026-12-26 07:25:32.305383');
INSERT INTO "history" VALUES(16,16,'34ede0fd-6068-48ca-8c34-12ef74eab47e','event',NULL,NULL,'network.bind_port','9a38b54e-f9f1-41b0-9dba-c0b6dbc2fa81','standalone-port',NULL,NULL,'2d100e4d-6b2c-43f1-a8e6-932e7a9bc577','tenant','vif-standalone-port','9a205bc2-367d-4fb6-8d2b-1712857c22fc',NULL,'52:e5:29:cf:a6:43','anonymous','req-ef505b57-9fdb-4ae2-bc13-6544a9b915d0','serve','2026-12-26 07:25:32.308257');
INSERT INTO "history" VALUES(17,17,'223abae7-7361-417b-a561-c91900555cf4','attach','active',NULL,NULL,'9a38b54e-f9f1-41b0-9dba-c0b6dbc2fa81','standalone-port',NULL,NULL,'2d100e4d-6b2c-43f1-a8e6-932e7a9bc577','tenant','vif-standalone-port','9a205bc2-367d-4fb6-8d2b-1712857c22fc',NULL,'52:e5:29:cf:a6:43','anonymous','req-117e4367-9219-4bdf-a289-0ea6ab1875ff','serve','2026-12-26 07:25:32.308339');
INSERT INTO "history" VALUES(18,18,'3bda5560-8900-42bc-9b2e-dddf35b21523','target','tenant',NULL,NULL,'3aecb634-0384-4373-ae3e-8463886ddb93','standalone-bond',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-f05bfaae-f4d9-46ae-a4ab-0ce5a914fc22','serve','2026-12-26 07:25:32.322256');
INSERT INTO "history" VALUES(19,19,'b351a65a-3f4a-406a-a9c1-fca9f14e6c06','network_state','ready',NULL,NULL,'3aecb634-0384-4373-ae3e-8463886ddb93','standalone-bond',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-f05bfaae-f4d9-46ae-a4ab-0ce5a914fc22','serve','2026-12-26 07:25:32.322282');
INSERT INTO "history" VALUES(20,20,'d6caaa7c-53b3-4770-bf8f-cc0a13b80fd3','vif_state','binding',NULL,NULL,'3aecb634-0384-4373-ae3e-8463886ddb93','standalone-bond',NULL,NULL,'47c6d7fc-be4c-40fb-a7be-ab8e23394aa7','tenant','vif-standalone-bond',NULL,'8f11b790-1b04-490d-b0d9-7e20280d6a3c','52:72:7e:2f:3f:18','anonymous','req-172b4b29-9e70-4e7b-8cbb-26d4158c38da','serve','2026-12-26 07:25:32.326094');
INSERT INTO "history" VALUES(21,21,'72630273-47a5-47f0-86ad-255f9c8f11cf','event',NULL,NULL,'network.bind_port','3aecb634-0384-4373-ae3e-8463886ddb93','standalone-bond',NULL,NULL,'47c6d7fc-be4c-40fb-a7be-ab8e23394aa7','tenant','vif-standalone-bond',NULL,'8f11b790-1b04-490d-b0d9-7e20280d6a3c','52:72:7e:2f:3f:18','anonymous','req-89c7d385-41d8-4ebf-89bf-63e9f1ab2c00','serve','2026-12-26 07:25:32.329005');
INSERT INTO "history" VALUES(22,22,'39f4a145-b12b-4a9c-b334-ae41398d5ac1','attach','active',NULL,NULL,'3aecb634-0384-4373-ae3e-8463886ddb93','standalone-bond',NULL,NULL,'47c6d7fc-be4c-40fb-a7be-ab8e23394aa7','tenant','vif-standalone-bond',NULL,'8f11b790-1b04-490d-b0d9-7e20280d6a3c','52:72:7e:2f:3f:18','anonymous','req-172b4b29-9e70-4e7b-8cbb-26d4158c38da','serve','2026-12-26 07:25:32.329032');
INSERT INTO "history" VALUES(23,23,'9004b2f0-ae04-4268-baad-787f39286b7a','target','tenant',NULL,NULL,'a6eb3376-570a-448d-808b-1e671c14d03c','flat',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-dfc0d9c0-6fff-49cb-9363-8f845565b159','serve','2026-12-26 07:25:32.337346');
INSERT INTO "history" VALUES(24,24,'94abfe16-6abc-41dd-9aac-e53b1f89aec6','network_state','ready',NULL,NULL,'a6eb3376-570a-448d-808b-1e671c14d03c','flat',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-dfc0d9c0-6fff-49cb-9363-8f845565b159','serve','2026-12-26 07:25:32.337378');
INSERT INTO "history" VALUES(25,25,'7bc6a276-8563-4ea9-b928-45bad2551877','vif_state','attaching',NULL,NULL,'a6eb3376-570a-448d-808b-1e671c14d03c','flat',NULL,NULL,'fa83d2ab-adc6-4af3-a345-9633a13ea833','tenant','fdacc11d-5a81-4ba1-815a-cfbf034053d3','53534052-7e7a-49e2-b9f6-b2de672d8b2f',NULL,'52:97:1e:7a:ab:19','anonymous','req-88e84825-a277-4600-97ff-49d0643ba4a3','serve','2026-12-26 07:25:32.344645');
INSERT INTO "history" VALUES(26,26,'98004f17-123e-4b8f-9076-69651af7149d','vif_state','binding',NULL,NULL,'a6eb3376-570a-448d-808b-1e671c14d03c','flat',NULL,NULL,'fa83d2ab-adc6-4af3-a345-9633a13ea833','tenant','fdacc11d-5a81-4ba1-815a-cfbf034053d3','53534052-7e7a-49e2-b9f6-b2de672d8b2f',NULL,'52:97:1e:7a:ab:19','anonymous','req-88e84825-a277-4600-97ff-49d0643ba4a3','serve','2026-12-26 07:25:32.346762');
INSERT INTO "history" VALUES(27,27,'5aa206bb-d9a4-4ea1-aa57-38180cca987f','attach','active',NULL,NULL,'a6eb3376-570a-448d-808b-1e671c14d03c','flat',NULL,NULL,'fa83d2ab-adc6-4af3-a345-9633a13ea833','tenant','fdacc11d-5a81-4ba1-815a-cfbf034053d3','53534052-7e7a-49e2-b9f6-b2de672d8b2f',NULL,'52:97:1e:7a:ab:19','anonymous','req-88e84825-a277-4600-97ff-49d0643ba4a3','serve','2026-12-26 07:25:32.350134');
INSERT INTO "history" VALUES(28,28,'c25d85b1-0c03-44a3-bb0a-419fb2772eb5','target','tenant',NULL,NULL,'ec45271e-d38f-47ca-ba95-863f6b1fb6ac','noop',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-07a1faee-d46e-4bf6-bfe5-7ba00dc530cb','serve','2026-12-26 07:25:32.369441');
INSERT INTO "history" VALUES(29,29,'b720c9bd-4e47-4af8-a123-97d172483282','network_state','ready',NULL,NULL,'ec45271e-d38f-47ca-ba95-863f6b1fb6ac','noop',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-07a1faee-d46e-4bf6-bfe5-7ba00dc530cb','serve','2026-12-26 07:25:32.369475');
INSERT INTO "history" VALUES(30,30,'d1f76883-f1e6-4478-bbea-5a42f42ccaa7','target','tenant',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-8dd16b5b-e547-4dd9-94f9-3504ab33e48d','serve','2026-12-26 07:25:32.384582');
INSERT INTO "history" VALUES(31,31,'90507b51-2212-4fab-88f7-c066e50d6679','network_state','ready',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-8dd16b5b-e547-4dd9-94f9-3504ab33e48d','serve','2026-12-26 07:25:32.384613');
INSERT INTO "history" VALUES(32,32,'570a1d7a-9275-4f35-8177-cf2e2f4612dc','vif_state','attaching',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'e0bca3e5-85e7-424c-b5eb-cbc65b4c5fb8','tenant','f5df24ab-5630-49a3-b188-5eab5dc624d1','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-a6473dcd-18f0-403a-9b35-fe05e669c4d3','serve','2026-12-26 07:25:32.390980');
INSERT INTO "history" VALUES(33,33,'9e75170f-6708-4dd8-8235-8f5e9e7a0b57','vif_state','binding',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'e0bca3e5-85e7-424c-b5eb-cbc65b4c5fb8','tenant','f5df24ab-5630-49a3-b188-5eab5dc624d1','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-a6473dcd-18f0-403a-9b35-fe05e669c4d3','serve','2026-12-26 07:25:32.393017');
INSERT INTO "history" VALUES(34,34,'1dc05fb9-600a-44ed-bb96-29dfe961899e','event',NULL,NULL,'network.bind_port','8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'e0bca3e5-85e7-424c-b5eb-cbc65b4c5fb8','tenant','f5df24ab-5630-49a3-b188-5eab5dc624d1','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-c9b3de1a-a139-4182-942a-8d79ca414755','serve','2026-12-26 07:25:32.400253');
INSERT INTO "history" VALUES(35,35,'44071afe-a39b-4924-9eaf-34386d3596ab','attach','active',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'e0bca3e5-85e7-424c-b5eb-cbc65b4c5fb8','tenant','f5df24ab-5630-49a3-b188-5eab5dc624d1','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-a6473dcd-18f0-403a-9b35-fe05e669c4d3','serve','2026-12-26 07:25:32.400282');
INSERT INTO "history" VALUES(36,36,'34713530-c820-4628-8d19-65ea62583cd5','target','provisioning',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.404933');
INSERT INTO "history" VALUES(37,37,'f98716ae-a05a-4e87-8bcc-605b4152366e','vif_state','unbinding',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'e0bca3e5-85e7-424c-b5eb-cbc65b4c5fb8','tenant','f5df24ab-5630-49a3-b188-5eab5dc624d1','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.408139');
INSERT INTO "history" VALUES(38,38,'7db89af6-dc2f-421a-b7ad-85501be83644','vif_state','attached',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'e0bca3e5-85e7-424c-b5eb-cbc65b4c5fb8','tenant','f5df24ab-5630-49a3-b188-5eab5dc624d1','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.419500');
INSERT INTO "history" VALUES(39,39,'4a68debc-da5c-448d-ba23-f48e8b3ed536','vif_state','attaching',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'f4658d84-277a-4412-8302-97eaa738255b','provisioning',NULL,'8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.419521');
INSERT INTO "history" VALUES(40,40,'5ec76988-0708-451a-8930-6088514e397a','vif_state','attaching',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'4eba19eb-7e11-476f-ada8-bc20e991ec9f','provisioning',NULL,'f6409023-3e14-468d-8942-1071e53ca3a3',NULL,'52:1b:89:16:3e:88','anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.419750');
INSERT INTO "history" VALUES(41,41,'df6fdc8e-1b8c-4fc9-a52c-a6ff6b89a7cf','vif_state','binding',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'f4658d84-277a-4412-8302-97eaa738255b','provisioning','d03e7bf3-c8fa-46ee-91ce-0a87d6ea25a5','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.428892');
INSERT INTO "history" VALUES(42,42,'a53ffcf2-0fdd-49bc-9366-6c50b30dfd13','vif_state','binding',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'4eba19eb-7e11-476f-ada8-bc20e991ec9f','provisioning','473d0018-6160-43d9-9df7-98377016822b','f6409023-3e14-468d-8942-1071e53ca3a3',NULL,'52:1b:89:16:3e:88','anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.449100');
INSERT INTO "history" VALUES(43,43,'22793ac0-3f6d-4cb1-bd72-4ef9ff79a748','event',NULL,NULL,'network.bind_port','8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'f4658d84-277a-4412-8302-97eaa738255b','provisioning','d03e7bf3-c8fa-46ee-91ce-0a87d6ea25a5','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-5fe19c11-ca98-4f23-953b-c5f040b186ef','serve','2026-12-26 07:25:32.462574');
INSERT INTO "history" VALUES(44,44,'ccfb9d15-7e3f-4b4e-af1e-3fabd43eb24f','vif_state','active',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'f4658d84-277a-4412-8302-97eaa738255b','provisioning','d03e7bf3-c8fa-46ee-91ce-0a87d6ea25a5','8344a37c-7983-4f75-9003-e83bc0e74507',NULL,'52:db:26:91:b2:07','anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.462661');
INSERT INTO "history" VALUES(45,45,'991461d5-05d7-4d85-8243-9cdd96b76a17','event',NULL,NULL,'network.bind_port','8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'4eba19eb-7e11-476f-ada8-bc20e991ec9f','provisioning','473d0018-6160-43d9-9df7-98377016822b','f6409023-3e14-468d-8942-1071e53ca3a3',NULL,'52:1b:89:16:3e:88','anonymous','req-674801ec-419f-4186-958d-b854a4c09027','serve','2026-12-26 07:25:32.469585');
INSERT INTO "history" VALUES(46,46,'41c37706-07d2-4bf5-94b0-c63d7054506c','network_state','ready',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.469662');
INSERT INTO "history" VALUES(47,47,'68d80b52-79fb-40de-ba8a-b96f7db36169','vif_state','active',NULL,NULL,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning',NULL,NULL,'4eba19eb-7e11-476f-ada8-bc20e991ec9f','provisioning','473d0018-6160-43d9-9df7-98377016822b','f6409023-3e14-468d-8942-1071e53ca3a3',NULL,'52:1b:89:16:3e:88','anonymous','req-49c83097-c0c0-41ca-9d59-2ffa7e522032','serve','2026-12-26 07:25:32.469708');
INSERT INTO "history" VALUES(48,48,'6e042e2e-fccc-4ce4-a2ee-eb3488e9c1aa','target','tenant',NULL,NULL,'e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-e0aa3052-d70f-4b92-818a-7ca8063327f7','serve','2026-12-26 07:25:32.484933');
INSERT INTO "history" VALUES(49,49,'f7d46691-9808-4b00-880d-a4380a94032a','network_state','ready',NULL,NULL,'e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-e0aa3052-d70f-4b92-818a-7ca8063327f7','serve','2026-12-26 07:25:32.484967');
INSERT INTO "history" VALUES(50,50,'ec9a2ca9-a23a-4790-80f2-4303cd1e486d','vif_state','attaching',NULL,NULL,'e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,'8fd3a89d-f2f0-4705-b569-e4f1e4ebf8e3','tenant','17d5e962-d0c3-47b1-aefd-0e1f406b03b1','e52e3e37-6167-4735-b936-7e084764a75e',NULL,'52:b4:d4:ce:52:bb','anonymous','req-d52e7010-d93c-42a5-b060-618a1e37716c','serve','2026-12-26 07:25:32.494820');
INSERT INTO "history" VALUES(51,51,'cebf001a-36d5-457f-924d-83b3fd18b8d0','vif_state','binding',NULL,NULL,'e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,'8fd3a89d-f2f0-4705-b569-e4f1e4ebf8e3','tenant','17d5e962-d0c3-47b1-aefd-0e1f406b03b1','e52e3e37-6167-4735-b936-7e084764a75e',NULL,'52:b4:d4:ce:52:bb','anonymous','req-d52e7010-d93c-42a5-b060-618a1e37716c','serve','2026-12-26 07:25:32.497606');
INSERT INTO "history" VALUES(52,52,'022e2511-dcd9-4218-b5ce-bcc62655d432','event',NULL,NULL,'network.bind_port','e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,'8fd3a89d-f2f0-4705-b569-e4f1e4ebf8e3','tenant','17d5e962-d0c3-47b1-aefd-0e1f406b03b1','e52e3e37-6167-4735-b936-7e084764a75e',NULL,'52:b4:d4:ce:52:bb','anonymous','req-dffc1378-e6ab-42c7-8614-556a0590323a','serve','2026-12-26 07:25:32.507040');
INSERT INTO "history" VALUES(53,53,'bfd69086-f594-4bc7-8119-1f8fba06f464','attach','active',NULL,NULL,'e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,'8fd3a89d-f2f0-4705-b569-e4f1e4ebf8e3','tenant','17d5e962-d0c3-47b1-aefd-0e1f406b03b1','e52e3e37-6167-4735-b936-7e084764a75e',NULL,'52:b4:d4:ce:52:bb','anonymous','req-d52e7010-d93c-42a5-b060-618a1e37716c','serve','2026-12-26 07:25:32.507073');
INSERT INTO "history" VALUES(54,54,'7627b987-d4fa-4ca9-a647-c2c108bd8001','event',NULL,NULL,'network.unbind_port','e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,'8fd3a89d-f2f0-4705-b569-e4f1e4ebf8e3','tenant','17d5e962-d0c3-47b1-aefd-0e1f406b03b1','e52e3e37-6167-4735-b936-7e084764a75e',NULL,'52:b4:d4:ce:52:bb','anonymous','req-455618bb-0ae8-4e50-8381-29c8095de7c9','serve','2026-12-26 07:25:32.517748');
INSERT INTO "history" VALUES(55,55,'91901ab3-7aa1-410b-a496-24a95275c3d4','network_state','failed',NULL,'Neutron port 17d5e962-d0c3-47b1-aefd-0e1f406b03b1 has the status DOWN.','e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'conductor','req-054e60bb-afcb-432a-b97e-408c9244ead5','serve','2026-12-26 07:25:32.517808');
INSERT INTO "history" VALUES(56,56,'65ac9276-84d6-43df-8793-82bda0dd255a','vif_state','error',NULL,'Neutron port 17d5e962-d0c3-47b1-aefd-0e1f406b03b1 has the status DOWN.','e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled',NULL,NULL,'8fd3a89d-f2f0-4705-b569-e4f1e4ebf8e3','tenant','17d5e962-d0c3-47b1-aefd-0e1f406b03b1','e52e3e37-6167-4735-b936-7e084764a75e',NULL,'52:b4:d4:ce:52:bb','conductor','req-054e60bb-afcb-432a-b97e-408c9244ead5','serve','2026-12-26 07:25:32.517864');
INSERT INTO "history" VALUES(57,57,'9eb2aec2-97a2-4bed-8fe5-d46d952595ce','vif_state','attaching',NULL,NULL,'69b4417e-987c-4b8e-893e-4d0877f17811','moving',NULL,NULL,'25475246-c575-47a5-89c7-b96dca5c25e2','tenant','714ff68d-4d57-4b67-ac29-09a582c1ce6c','0ac1d709-e348-4b7e-a8dc-570d0c009672',NULL,'52:84:90:63:67:7c','anonymous','req-15a227c7-cac4-480c-b739-66535cd0691d','serve','2026-12-26 07:25:32.559177');
INSERT INTO "history" VALUES(58,58,'7bc9a8b4-0fc6-48fc-a6b7-955151e3ba2c','attach','attached',NULL,NULL,'69b4417e-987c-4b8e-893e-4d0877f17811','moving',NULL,NULL,'25475246-c575-47a5-89c7-b96dca5c25e2','tenant','714ff68d-4d57-4b67-ac29-09a582c1ce6c','0ac1d709-e348-4b7e-a8dc-570d0c009672',NULL,'52:84:90:63:67:7c','anonymous','req-15a227c7-cac4-480c-b739-66535cd0691d','serve','2026-12-26 07:25:32.562846');
INSERT INTO "history" VALUES(59,59,'d5b27d86-fbd8-4520-8922-b806005f1b3b','target','tenant',NULL,NULL,'69b4417e-987c-4b8e-893e-4d0877f17811','moving',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-eace6414-600d-4362-9fba-285c4637e6f9','serve','2026-12-26 07:25:32.567440');
INSERT INTO "history" VALUES(60,60,'cf68437c-b64e-45d5-94ac-f39f5f1ebdb8','vif_state','binding',NULL,NULL,'69b4417e-987c-4b8e-893e-4d0877f17811','moving',NULL,NULL,'25475246-c575-47a5-89c7-b96dca5c25e2','tenant','714ff68d-4d57-4b67-ac29-09a582c1ce6c','0ac1d709-e348-4b7e-a8dc-570d0c009672',NULL,'52:84:90:63:67:7c','anonymous','req-eace6414-600d-4362-9fba-285c4637e6f9','serve','2026-12-26 07:25:32.572016');
INSERT INTO "history" VALUES(61,61,'7039e320-2acd-4b11-a786-a3988f17d647','target','tenant',NULL,NULL,'cba628b0-9d6f-461e-acc4-8929aa7afcd8','neutron-attaching',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-8add1a5f-b8fc-48d7-a5a6-3383482fc3fd','serve','2026-12-26 07:25:32.581903');
INSERT INTO "history" VALUES(62,62,'a2fe79da-fd22-4453-8350-cb1ce49ba199','network_state','ready',NULL,NULL,'cba628b0-9d6f-461e-acc4-8929aa7afcd8','neutron-attaching',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-8add1a5f-b8fc-48d7-a5a6-3383482fc3fd','serve','2026-12-26 07:25:32.581954');
INSERT INTO "history" VALUES(63,63,'717cfa19-39eb-4de7-805e-44d2f52d9492','vif_state','attaching',NULL,NULL,'cba628b0-9d6f-461e-acc4-8929aa7afcd8','neutron-attaching',NULL,NULL,'9909d912-c726-4aa9-b0ea-7277c2dfc161','tenant','2b408bcf-d608-4f0e-b614-807c80580006','6c7bb6ac-1bba-4b1c-8b43-22316339da83',NULL,'52:7f:ae:08:10:33','anonymous','req-316c08e3-57f2-493d-8f8f-4c9861abd232','serve','2026-12-26 07:25:32.591008');
INSERT INTO "history" VALUES(64,64,'f963c0d3-bc20-4507-9a7a-52c6ea02826d','vif_state','binding',NULL,NULL,'cba628b0-9d6f-461e-acc4-8929aa7afcd8','neutron-attaching',NULL,NULL,'9909d912-c726-4aa9-b0ea-7277c2dfc161','tenant','2b408bcf-d608-4f0e-b614-807c80580006','6c7bb6ac-1bba-4b1c-8b43-22316339da83',NULL,'52:7f:ae:08:10:33','anonymous','req-316c08e3-57f2-493d-8f8f-4c9861abd232','serve','2026-12-26 07:25:32.593863');
INSERT INTO "history" VALUES(65,65,'51243b0e-5412-4c16-9024-005dc43e0c63','target','tenant',NULL,NULL,'620e489d-0022-4cbd-9978-c0f3bce723aa','standalone-attaching',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-7fce5557-3041-458b-9b07-d31ef6a0af97','serve','2026-12-26 07:25:32.602966');
INSERT INTO "history" VALUES(66,66,'92ea1fa5-b9e3-4dc9-9ea3-7e2701033a6c','network_state','ready',NULL,NULL,'620e489d-0022-4cbd-9978-c0f3bce723aa','standalone-attaching',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-7fce5557-3041-458b-9b07-d31ef6a0af97','serve','2026-12-26 07:25:32.603004');
INSERT INTO "history" VALUES(67,67,'b3291db3-d256-40f3-b5c6-faeb13f21099','vif_state','binding',NULL,NULL,'620e489d-0022-4cbd-9978-c0f3bce723aa','standalone-attaching',NULL,NULL,'7bede05f-35f3-4371-8bb5-0bbc2c30f7c1','tenant','vif-standalone-attaching','356982ad-c027-4d4b-ada6-06e3d807be0a',NULL,'52:cf:76:ca:4d:d3','anonymous','req-2cff6625-54ce-46d3-997d-ce132b8be0e9','serve','2026-12-26 07:25:32.608188');
INSERT INTO "history" VALUES(68,68,'da53570f-efba-4be7-86e0-2e6f750c970e','target','tenant',NULL,NULL,'72f52a1e-bc74-4277-806a-e6fa60f01db5','neutron-detaching',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-c0632518-5c6c-4de2-b212-0e3f1c554ac4','serve','2026-12-26 07:25:32.621388');
INSERT INTO "history" VALUES(69,69,'664831f8-8f2c-4017-a72a-b284b64074a1','network_state','ready',NULL,NULL,'72f52a1e-bc74-4277-806a-e6fa60f01db5','neutron-detaching',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-c0632518-5c6c-4de2-b212-0e3f1c554ac4','serve','2026-12-26 07:25:32.621425');
INSERT INTO "history" VALUES(70,70,'0a63e6c3-b6d3-440c-a28c-32ef54d452b3','vif_state','attaching',NULL,NULL,'72f52a1e-bc74-4277-806a-e6fa60f01db5','neutron-detaching',NULL,NULL,'5fadae01-4f17-4516-aaa3-7a0ffa991b9a','tenant','abe55ba0-7c6a-42a5-a05a-cf62198d0c11','56e3c795-c6a1-4f3d-bff9-32c74f4fba28',NULL,'52:8b:23:68:ce:70','anonymous','req-d4ce5018-9520-41b2-9b85-9a00db6fb12e','serve','2026-12-26 07:25:32.630896');
INSERT INTO "history" VALUES(71,71,'b0640810-08ab-447e-8590-f3f6ef8c249e','vif_state','binding',NULL,NULL,'72f52a1e-bc74-4277-806a-e6fa60f01db5','neutron-detaching',NULL,NULL,'5fadae01-4f17-4516-aaa3-7a0ffa991b9a','tenant','abe55ba0-7c6a-42a5-a05a-cf62198d0c11','56e3c795-c6a1-4f3d-bff9-32c74f4fba28',NULL,'52:8b:23:68:ce:70','anonymous','req-d4ce5018-9520-41b2-9b85-9a00db6fb12e','serve','2026-12-26 07:25:32.633667');
INSERT INTO "history" VALUES(72,72,'4de9e61c-1197-4b70-ac7f-63b99ebfbb3a','attach','active',NULL,NULL,'72f52a1e-bc74-4277-806a-e6fa60f01db5','neutron-detaching',NULL,NULL,'5fadae01-4f17-4516-aaa3-7a0ffa991b9a','tenant','abe55ba0-7c6a-42a5-a05a-cf62198d0c11','56e3c795-c6a1-4f3d-bff9-32c74f4fba28',NULL,'52:8b:23:68:ce:70','anonymous','req-d4ce5018-9520-41b2-9b85-9a00db6fb12e','serve','2026-12-26 07:25:33.918501');
INSERT INTO "history" VALUES(73,73,'48f87457-b619-49e1-993f-4a5516fdd3e9','vif_state','detaching',NULL,NULL,'72f52a1e-bc74-4277-806a-e6fa60f01db5','neutron-detaching',NULL,NULL,'5fadae01-4f17-4516-aaa3-7a0ffa991b9a','tenant','abe55ba0-7c6a-42a5-a05a-cf62198d0c11','56e3c795-c6a1-4f3d-bff9-32c74f4fba28',NULL,'52:8b:23:68:ce:70','anonymous','req-aacf8004-e0d8-4a66-844b-5e25c9e55a6d','serve','2026-12-26 07:25:33.929690');
INSERT INTO "history" VALUES(74,74,'4967c866-2b8c-4525-88f6-bc358b9034b5','target','tenant',NULL,NULL,'d20d1ad4-f06e-4adb-a14f-afa799dbe684','standalone-detaching',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-b945b9cc-1ebc-440d-8aa6-178a285c92db','serve','2026-12-26 07:25:33.957698');
INSERT INTO "history" VALUES(75,75,'0a2ddd5e-57bd-490d-aca8-db71cebe963f','network_state','ready',NULL,NULL,'d20d1ad4-f06e-4adb-a14f-afa799dbe684','standalone-detaching',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anonymous','req-b945b9cc-1ebc-440d-8aa6-178a285c92db','serve','2026-12-26 07:25:33.957763');
INSERT INTO "history" VALUES(76,76,'f474eabb-8f28-4b97-8d56-d59fa4b4fbf6','vif_state','binding',NULL,NULL,'d20d1ad4-f06e-4adb-a14f-afa799dbe684','standalone-detaching',NULL,NULL,'776df05a-9e7a-47c6-b40c-e8a6742aae86','tenant','vif-standalone-detaching','fcff1374-2b72-4d5f-94cf-1e22eb912420',NULL,'52:06:ca:bf:ce:0f','anonymous','req-6ab9d9b2-b6da-4b19-8021-dfe3c769de43','serve','2026-12-26 07:25:33.967886');
INSERT INTO "history" VALUES(77,77,'d8f11302-b042-4aff-888f-4ee79806e0a8','event',NULL,NULL,'network.bind_port','d20d1ad4-f06e-4adb-a14f-afa799dbe684','standalone-detaching',NULL,NULL,'776df05a-9e7a-47c6-b40c-e8a6742aae86','tenant','vif-standalone-detaching','fcff1374-2b72-4d5f-94cf-1e22eb912420',NULL,'52:06:ca:bf:ce:0f','anonymous','req-e25abf2a-13c2-4c6f-92cb-d09c35137107','serve','2026-12-26 07:25:33.974112');
INSERT INTO "history" VALUES(78,78,'d4db07db-fa2c-4707-a145-c8703de83740','attach','active',NULL,NULL,'d20d1ad4-f06e-4adb-a14f-afa799dbe684','standalone-detaching',NULL,NULL,'776df05a-9e7a-47c6-b40c-e8a6742aae86','tenant','vif-standalone-detaching','fcff1374-2b72-4d5f-94cf-1e22eb912420',NULL,'52:06:ca:bf:ce:0f','anonymous','req-6ab9d9b2-b6da-4b19-8021-dfe3c769de43','serve','2026-12-26 07:25:33.974173');
INSERT INTO "history" VALUES(79,79,'2eb12122-d1e7-491d-ac73-fd58b8373123','vif_state','detaching',NULL,NULL,'d20d1ad4-f06e-4adb-a14f-afa799dbe684','standalone-detaching',NULL,NULL,'776df05a-9e7a-47c6-b40c-e8a6742aae86','tenant','vif-standalone-detaching','fcff1374-2b72-4d5f-94cf-1e22eb912420',NULL,'52:06:ca:bf:ce:0f','anonymous','req-02ceb10b-40fa-4f9f-b0a1-317d946c5277','serve','2026-12-26 07:25:33.980247');
CREATE TABLE nodes (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255), 
	driver VARCHAR(255) NOT NULL, 
	network_interface VARCHAR(255) NOT NULL, 
	chassis_uuid VARCHAR(36), 
	instance_uuid VARCHAR(36), 
	instance_name VARCHAR(255), 
	resource_class VARCHAR(80), 
	owner VARCHAR(255), 
	lessee VARCHAR(255), 
	description TEXT, 
	conductor_group VARCHAR(255) NOT NULL, 
	shard VARCHAR(255), 
	parent_node VARCHAR(36), 
	maintenance BOOLEAN NOT NULL, 
	maintenance_reason TEXT, 
	protected BOOLEAN NOT NULL, 
	retired BOOLEAN NOT NULL, 
	extra TEXT NOT NULL, 
	properties TEXT NOT NULL, 
	driver_info TEXT NOT NULL, 
	instance_info TEXT NOT NULL, 
	traits TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	provision_state VARCHAR(32) NOT NULL, 
	provision_updated_at DATETIME, 
	last_error TEXT, 
	managed BOOLEAN NOT NULL, 
	network_target VARCHAR(32) NOT NULL, 
	network_state VARCHAR(32) NOT NULL, 
	network_reason TEXT, 
	network_failure TEXT, 
	dhcp_options TEXT NOT NULL, 
	moved_by TEXT, 
	generation BIGINT NOT NULL, 
	lease_holder VARCHAR(36), 
	due_at DOUBLE, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_nodes_chassis_uuid FOREIGN KEY(chassis_uuid) REFERENCES chassis (uuid), 
	CONSTRAINT uq_nodes_instance_uuid UNIQUE (instance_uuid), 
	CONSTRAINT uq_nodes_name UNIQUE (name), 
	CONSTRAINT uq_nodes_uuid UNIQUE (uuid)
);
INSERT INTO "nodes" VALUES(1,'de311ca7-f592-4793-96eb-9dab8fa865a9','neutron-port','fake-hardware','neutron',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','ready',NULL,NULL,'[]',NULL,6,NULL,NULL,'2026-12-26 07:25:32.024342','2026-12-26 07:25:32.251474');
INSERT INTO "nodes" VALUES(2,'d1d88e0c-8dfc-49a5-9ddc-37d92466610f','neutron-bond','fake-hardware','neutron',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','ready',NULL,NULL,'[]',NULL,8,NULL,NULL,'2026-12-26 07:25:32.256385','2026-12-26 07:25:32.291244');
INSERT INTO "nodes" VALUES(3,'9a38b54e-f9f1-41b0-9dba-c0b6dbc2fa81','standalone-port','fake-hardware','standalone',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','ready',NULL,NULL,'[]',NULL,4,NULL,NULL,'2026-12-26 07:25:32.294037','2026-12-26 07:25:32.308413');
INSERT INTO "nodes" VALUES(4,'3aecb634-0384-4373-ae3e-8463886ddb93','standalone-bond','fake-hardware','standalone',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','ready',NULL,NULL,'[]',NULL,6,NULL,NULL,'2026-12-26 07:25:32.310807','2026-12-26 07:25:32.329093');
INSERT INTO "nodes" VALUES(5,'a6eb3376-570a-448d-808b-1e671c14d03c','flat','fake-hardware','flat',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','ready',NULL,NULL,'[]',NULL,6,NULL,NULL,'2026-12-26 07:25:32.331127','2026-12-26 07:25:32.350223');
INSERT INTO "nodes" VALUES(6,'ec45271e-d38f-47ca-ba95-863f6b1fb6ac','noop','fake-hardware','noop',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','ready',NULL,NULL,'[]',NULL,2,NULL,NULL,'2026-12-26 07:25:32.361679','2026-12-26 07:25:32.369527');
INSERT INTO "nodes" VALUES(7,'8f8f95a6-6415-4a6d-9bd6-aa85630a48c9','provisioning','fake-hardware','neutron',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'provisioning','ready',NULL,NULL,'[]',NULL,18,NULL,NULL,'2026-12-26 07:25:32.374272','2026-12-26 07:25:32.469752');
INSERT INTO "nodes" VALUES(8,'e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9','error-recabled','fake-hardware','neutron',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','failed','Neutron port 17d5e962-d0c3-47b1-aefd-0e1f406b03b1 has the status DOWN.',NULL,'[]',NULL,8,NULL,NULL,'2026-12-26 07:25:32.475171','2026-12-26 07:25:32.517910');
INSERT INTO "nodes" VALUES(9,'69b4417e-987c-4b8e-893e-4d0877f17811','moving','fake-hardware','neutron',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','changing',NULL,NULL,'[]','["req-eace6414-600d-4362-9fba-285c4637e6f9", "anonymous", null]',5,'d1dc4764-3d4d-4cb3-b439-78e0084242e0',0.0,'2026-12-26 07:25:32.542540','2026-12-26 07:25:32.569170');
INSERT INTO "nodes" VALUES(10,'cba628b0-9d6f-461e-acc4-8929aa7afcd8','neutron-attaching','fake-hardware','neutron',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','changing',NULL,NULL,'[]',NULL,4,'d1dc4764-3d4d-4cb3-b439-78e0084242e0',0.0,'2026-12-26 07:25:32.573771','2026-12-26 07:25:32.591048');
INSERT INTO "nodes" VALUES(11,'620e489d-0022-4cbd-9978-c0f3bce723aa','standalone-attaching','fake-hardware','standalone',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','changing',NULL,NULL,'[]',NULL,3,NULL,1.7982708326072647572e+09,'2026-12-26 07:25:32.594615','2026-12-26 07:25:32.608220');
INSERT INTO "nodes" VALUES(12,'72f52a1e-bc74-4277-806a-e6fa60f01db5','neutron-detaching','fake-hardware','neutron',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','changing',NULL,NULL,'[]',NULL,8,'d1dc4764-3d4d-4cb3-b439-78e0084242e0',0.0,'2026-12-26 07:25:32.612184','2026-12-26 07:25:33.929741');
INSERT INTO "nodes" VALUES(13,'d20d1ad4-f06e-4adb-a14f-afa799dbe684','standalone-detaching','fake-hardware','standalone',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',NULL,NULL,0,NULL,0,0,'{"rack": "r1 \u00e9"}','{}','{}','{}','[]','{}','enroll',NULL,NULL,1,'tenant','changing',NULL,NULL,'[]',NULL,5,NULL,1.79827005397920894618e+09,'2026-12-26 07:25:33.934764','2026-12-26 07:25:33.980301');
CREATE TABLE portgroups (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	node_uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255), 
	address VARCHAR(17), 
	mode VARCHAR(255) NOT NULL, 
	standalone_ports_supported BOOLEAN NOT NULL, 
	physical_network VARCHAR(64), 
	category VARCHAR(80), 
	dynamic BOOLEAN NOT NULL, 
	properties TEXT NOT NULL, 
	extra TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_portgroups_node_uuid FOREIGN KEY(node_uuid) REFERENCES nodes (uuid), 
	CONSTRAINT uq_portgroups_address UNIQUE (address), 
	CONSTRAINT uq_portgroups_name UNIQUE (name), 
	CONSTRAINT uq_portgroups_uuid UNIQUE (uuid)
);
INSERT INTO "portgroups" VALUES(1,'c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6','d1d88e0c-8dfc-49a5-9ddc-37d92466610f',NULL,'52:20:94:54:4b:e8','active-backup',1,'physnet1',NULL,0,'{}','{}','2026-12-26 07:25:32.261156','2026-12-26 07:25:32.266468');
INSERT INTO "portgroups" VALUES(2,'8f11b790-1b04-490d-b0d9-7e20280d6a3c','3aecb634-0384-4373-ae3e-8463886ddb93',NULL,'52:72:7e:2f:3f:18','active-backup',1,'physnet1',NULL,0,'{}','{}','2026-12-26 07:25:32.313562','2026-12-26 07:25:32.316935');
CREATE TABLE ports (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	node_uuid VARCHAR(36) NOT NULL, 
	portgroup_uuid VARCHAR(36), 
	name VARCHAR(255), 
	address VARCHAR(17) NOT NULL, 
	physical_network VARCHAR(64), 
	pxe_enabled BOOLEAN NOT NULL, 
	is_smartnic BOOLEAN NOT NULL, 
	available_for_dynamic_portgroup BOOLEAN NOT NULL, 
	description VARCHAR(255), 
	vendor VARCHAR(32), 
	category VARCHAR(80), 
	local_link_connection TEXT NOT NULL, 
	extra TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_ports_node_uuid FOREIGN KEY(node_uuid) REFERENCES nodes (uuid), 
	CONSTRAINT fk_ports_portgroup_uuid FOREIGN KEY(portgroup_uuid) REFERENCES portgroups (uuid), 
	CONSTRAINT uq_ports_address UNIQUE (address), 
	CONSTRAINT uq_ports_name UNIQUE (name), 
	CONSTRAINT uq_ports_uuid UNIQUE (uuid)
);
INSERT INTO "ports" VALUES(1,'357d647c-7b4f-454a-bdf7-2ae1d0f0ddd0','de311ca7-f592-4793-96eb-9dab8fa865a9',NULL,NULL,'52:54:54:f6:9a:c3','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:e8:22:84:01:44", "switch_info": "sw1", "port_id": "eth-ac941a59c13a"}','{}','2026-12-26 07:25:32.052382',NULL);
INSERT INTO "ports" VALUES(2,'a6b9ad4e-9120-4e78-82d4-a0e12d64739b','d1d88e0c-8dfc-49a5-9ddc-37d92466610f','c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6',NULL,'52:eb:32:b6:06:cc','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:99:f4:d6:2f:af", "switch_info": "sw1", "port_id": "eth-d57caebc3730"}','{}','2026-12-26 07:25:32.266113',NULL);
INSERT INTO "ports" VALUES(3,'280835c0-df8b-459c-bff7-b1dabc8a77f5','d1d88e0c-8dfc-49a5-9ddc-37d92466610f','c3730a70-a4cd-4fa6-ac18-bbef2c95b6e6',NULL,'52:6d:5c:7b:a0:63','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:5f:69:92:9b:a5", "switch_info": "sw1", "port_id": "eth-26c28b4ab871"}','{}','2026-12-26 07:25:32.270029',NULL);
INSERT INTO "ports" VALUES(4,'9a205bc2-367d-4fb6-8d2b-1712857c22fc','9a38b54e-f9f1-41b0-9dba-c0b6dbc2fa81',NULL,NULL,'52:e5:29:cf:a6:43','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:2f:91:d6:49:4e", "switch_info": "sw1", "port_id": "eth-9c673e7b96a7"}','{}','2026-12-26 07:25:32.297749',NULL);
INSERT INTO "ports" VALUES(5,'ad2706b9-dea7-400f-8f66-113da3faec15','3aecb634-0384-4373-ae3e-8463886ddb93','8f11b790-1b04-490d-b0d9-7e20280d6a3c',NULL,'52:c1:c8:ae:4a:5d','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:b4:10:69:15:80", "switch_info": "sw1", "port_id": "eth-61237632fde0"}','{}','2026-12-26 07:25:32.316648',NULL);
INSERT INTO "ports" VALUES(6,'a489df37-7507-475c-8279-2bc872a6d003','3aecb634-0384-4373-ae3e-8463886ddb93','8f11b790-1b04-490d-b0d9-7e20280d6a3c',NULL,'52:cd:d0:e9:08:88','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:bb:0a:50:f3:a2", "switch_info": "sw1", "port_id": "eth-ffebfd0c0cc8"}','{}','2026-12-26 07:25:32.319625',NULL);
INSERT INTO "ports" VALUES(7,'53534052-7e7a-49e2-b9f6-b2de672d8b2f','a6eb3376-570a-448d-808b-1e671c14d03c',NULL,NULL,'52:97:1e:7a:ab:19','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:88:b6:46:c0:70", "switch_info": "sw1", "port_id": "eth-0e44eab1b50b"}','{}','2026-12-26 07:25:32.334104',NULL);
INSERT INTO "ports" VALUES(8,'4008cc1f-c074-4f2b-9f66-40f4bf1f3fa8','ec45271e-d38f-47ca-ba95-863f6b1fb6ac',NULL,NULL,'52:e5:e1:4e:0c:7a','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:1a:1a:05:03:42", "switch_info": "sw1", "port_id": "eth-6861775b3327"}','{}','2026-12-26 07:25:32.365816',NULL);
INSERT INTO "ports" VALUES(9,'8344a37c-7983-4f75-9003-e83bc0e74507','8f8f95a6-6415-4a6d-9bd6-aa85630a48c9',NULL,NULL,'52:db:26:91:b2:07','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:57:ed:1d:2c:3c", "switch_info": "sw1", "port_id": "eth-ccb673c85129"}','{}','2026-12-26 07:25:32.377514',NULL);
INSERT INTO "ports" VALUES(10,'f6409023-3e14-468d-8942-1071e53ca3a3','8f8f95a6-6415-4a6d-9bd6-aa85630a48c9',NULL,NULL,'52:1b:89:16:3e:88','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:6e:03:65:7e:0d", "switch_info": "sw1", "port_id": "eth-f7b965796803"}','{}','2026-12-26 07:25:32.381408',NULL);
INSERT INTO "ports" VALUES(11,'e52e3e37-6167-4735-b936-7e084764a75e','e9a8e805-25fa-4bc5-b1c1-64b14e1e00a9',NULL,NULL,'52:b4:d4:ce:52:bb','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:39:d1:2c:57:b2", "switch_info": "sw1", "port_id": "recabled"}','{}','2026-12-26 07:25:32.480037','2026-12-26 07:25:32.537895');
INSERT INTO "ports" VALUES(12,'0ac1d709-e348-4b7e-a8dc-570d0c009672','69b4417e-987c-4b8e-893e-4d0877f17811',NULL,NULL,'52:84:90:63:67:7c','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:67:89:94:4e:2e", "switch_info": "sw1", "port_id": "eth-694cffc82461"}','{}','2026-12-26 07:25:32.546473',NULL);
INSERT INTO "ports" VALUES(13,'6c7bb6ac-1bba-4b1c-8b43-22316339da83','cba628b0-9d6f-461e-acc4-8929aa7afcd8',NULL,NULL,'52:7f:ae:08:10:33','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:0f:0e:56:26:f1", "switch_info": "sw1", "port_id": "eth-6e1b27332c67"}','{}','2026-12-26 07:25:32.578525',NULL);
INSERT INTO "ports" VALUES(14,'356982ad-c027-4d4b-ada6-06e3d807be0a','620e489d-0022-4cbd-9978-c0f3bce723aa',NULL,NULL,'52:cf:76:ca:4d:d3','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:40:ab:54:94:0e", "switch_info": "sw1", "port_id": "eth-5fda27b38db6"}','{}','2026-12-26 07:25:32.599423',NULL);
INSERT INTO "ports" VALUES(15,'56e3c795-c6a1-4f3d-bff9-32c74f4fba28','72f52a1e-bc74-4277-806a-e6fa60f01db5',NULL,NULL,'52:8b:23:68:ce:70','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:5f:b9:3e:3b:9c", "switch_info": "sw1", "port_id": "eth-f1ef8b15ee04"}','{}','2026-12-26 07:25:32.615697',NULL);
INSERT INTO "ports" VALUES(16,'fcff1374-2b72-4d5f-94cf-1e22eb912420','d20d1ad4-f06e-4adb-a14f-afa799dbe684',NULL,NULL,'52:06:ca:bf:ce:0f','physnet1',1,0,1,NULL,NULL,NULL,'{"switch_id": "52:c5:87:6f:b3:26", "switch_info": "sw1", "port_id": "eth-cdd6afa9d42f"}','{}','2026-12-26 07:25:33.946830',NULL);
CREATE TABLE switch_slots (
	switch VARCHAR(36) NOT NULL, 
	slot INTEGER NOT NULL, 
	attachment_uuid VARCHAR(36) NOT NULL, 
	PRIMARY KEY (switch, slot)
);
INSERT INTO "switch_slots" VALUES('1ef9855c6d6a26f0984aed2c1ccff7a7',2,'25475246-c575-47a5-89c7-b96dca5c25e2');
INSERT INTO "switch_slots" VALUES('d46f67c64e425d30691e0b2ac6efe9b5',11,'9909d912-c726-4aa9-b0ea-7277c2dfc161');
INSERT INTO "switch_slots" VALUES('ca35450bf54153d9283d6e32e955313c',11,'5fadae01-4f17-4516-aaa3-7a0ffa991b9a');
CREATE INDEX ix_history_node_uuid ON history (node_uuid);
CREATE INDEX ix_history_address ON history (address);
CREATE INDEX ix_history_vif_id ON history (vif_id);
CREATE INDEX ix_switch_slots_attachment_uuid ON switch_slots (attachment_uuid);
CREATE INDEX ix_nodes_lessee ON nodes (lessee);
CREATE INDEX ix_nodes_owner ON nodes (owner);
CREATE INDEX ix_nodes_parent_node ON nodes (parent_node);
CREATE INDEX ix_nodes_resource_class ON nodes (resource_class);
CREATE INDEX ix_nodes_shard ON nodes (shard);
CREATE INDEX ix_nodes_chassis_uuid ON nodes (chassis_uuid);
CREATE INDEX ix_nodes_due_at ON nodes (due_at);
CREATE INDEX ix_portgroups_node_uuid ON portgroups (node_uuid);
CREATE INDEX ix_ports_node_uuid ON ports (node_uuid);
CREATE INDEX ix_ports_portgroup_uuid ON ports (portgroup_uuid);
CREATE INDEX ix_attachments_node_uuid ON attachments (node_uuid);
CREATE INDEX ix_attachments_state ON attachments (state);
CREATE INDEX ix_attachments_address ON attachments (address);
CREATE INDEX ix_attachments_queued_on ON attachments (queued_on);
COMMIT;
