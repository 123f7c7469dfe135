-- in own
CREATE TABLE subnet (id integer PRIMARY KEY, block cidr, gateway inet, hosts inet[]);
-- in own
INSERT INTO subnet VALUES (1, '10/8', '10.0.0.1/8', '{10.0.0.1,::1}'), (2, '10.1/16', '10.1.0.1', '{}'), (3, '2001:db8::/32', '2001:db8::1', NULL),
	(4, NULL, NULL, '{NULL}'), (5, '9.0.0.1/32', '9.0.0.1', '{9.0.0.1/8}'), (6, '10.1/16', '10.0.0.1/9', NULL);
-- in other
CREATE TABLE visit (id integer PRIMARY KEY, address varchar(50));
-- in other
INSERT INTO visit VALUES (1, '10.1.0.1'), (2, '10.200.0.7'), (3, '2001:DB8:0::1'), (4, NULL), (5, '9.0.0.1/32'), (6, '192.168.0.1');

SELECT n.id, v.id FROM subnet n JOIN visit v ON v.address::inet << n.block;
SELECT n.id, v.id FROM visit v LEFT JOIN subnet n ON n.block >>= v.address::inet;
SELECT n.id, v.id FROM subnet n JOIN visit v ON v.address::inet = n.gateway;
SELECT n.id, v.id FROM subnet n JOIN visit v ON inet(v.address) = ANY (n.hosts);
SELECT id, address::inet, address::cidr FROM visit ORDER BY address::inet DESC;
SELECT id FROM subnet ORDER BY gateway, id;
SELECT block, count(*), max(gateway), count(DISTINCT gateway) FROM subnet GROUP BY block ORDER BY block;
SELECT network(set_masklen(address::inet, 8)), count(*) FROM visit GROUP BY 1;
SELECT block FROM subnet UNION SELECT address::inet FROM visit;
SELECT id, host(gateway), masklen(block), family(gateway), broadcast(block), netmask(gateway), abbrev(gateway), text(gateway), 'at ' || gateway, concat(gateway) FROM subnet;
SELECT id, to_json(gateway), to_jsonb(hosts), ROW(block, gateway), ARRAY[block, gateway], hosts[1], block = gateway, inet '10.0.0.1' <<= block FROM subnet;
SELECT id FROM subnet WHERE gateway << '10/8' OR block >> '2001:db8::5' OR block = '9.0.0.1';
SELECT id FROM subnet WHERE NOT block && '10.1.2.3/24' AND gateway >= '9.0.0.1' AND family(gateway) = 4;
SELECT id FROM subnet WHERE gateway IN ('10.1.0.1/32', '10.0.0.1') OR hosts && '{::1}' OR host(gateway) = '9.0.0.1' OR block = '10.1.0.1/16';
SELECT id, gateway::text, gateway::varchar(12), block::text, hosts::text, hosts::text[] FROM subnet;
SELECT min(block), max(block) FROM subnet;
-- args: ["10.1.2.3"]
SELECT id FROM subnet WHERE block >>= $1;
-- live
SELECT id, abbrev(block), gateway + 1, ~gateway FROM subnet;
-- invalid
SELECT region::inet FROM sale;
-- invalid
SELECT '10.1.2.3/8'::cidr;
SELECT id, array_agg(gateway) OVER (ORDER BY id) FROM subnet;
SELECT id, nullif(block, '10/8') FROM subnet;
