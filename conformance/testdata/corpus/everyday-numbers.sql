with x as (select a from t) select * from x;

with recursive r(n) as (select 1 union all select n+1 from r where n < 5) select n from r;

select row_number() over (partition by a order by b desc) from t;

select sum(a) over (order by b rows between 1 preceding and current row) from t;

select * from a full join b on a.id = b.id;

select * from a x full outer join b y on x.id = y.id;

select * from a full join b using (id);

select * from t where a is distinct from b;

select * from t where a is not distinct from b;

select a::text, (b+1)::numeric(10,2) from t;

select cast(a as integer), cast(b as varchar(10)) from t;

-- args: [1]
select * from t where a = $1;

select "name" from t where "status" = 'x';

select t."Name" from "T" t;

select first_name || ' ' || last_name from t;

select a from t order by a desc nulls last;

select count(*) filter (where a > 1) from t;

select distinct on (a) a, b from t order by a, b;

select a from t intersect select a from u;

select a from t except select a from u;

select a from t union select a from u order by a limit 3;

select extract(year from d) from t;

select now() - interval '1 day';

select now() - interval '1 day' as cutoff;

select d + interval '1 day' tomorrow from t;

select d + interval '1' day from t;

select date '2024-01-01';

select * from t where d > timestamp '2024-01-01 00:00:00';

-- refused if crm is foreign: no such table: public\.customers
select * from crm.public.customers;

select crm.customers.id from crm.customers;

-- args: [[1, 3]]
select * from t where id = any($1);

select * from t where a > all (select b from u);

select 'C:\new\table';

select 'a\' as x, 'b' as y;

select E'a\nb';

select $$it's$$;

select größe from t;

select 名前 from t;

select status from t;

select date from t;

select key from t;

select t.key from t;

select a as status from t;

select a status from t;

select index, rank, value, text, comment, language, level from t;

select * from session s;

select a from t offset 5;

select a from t fetch first 5 rows only;

select a from t limit 5 offset 2;

select meta->>'k' from t;

select meta->'a'->>'b' from t;

select * from t where meta @> '{}';

select a # b from t;

select d at time zone 'UTC' from t;

select * from (values (1,'a')) v(id, n);

select * from t, lateral (select * from u where u.id = t.id) x;

select * from generate_series(1,3) g;

select a, sum(b) from t group by rollup(a);

select * from t for update skip locked;

select * from a natural join b cross join c;

select * from t where not a is null and b between 1 and 2;

select current_date, current_timestamp;

update t set a = u.a from u where u.id = t.id;

delete from t using u where u.id = t.id;

insert into t default values;

insert into t (a) select a from u;
