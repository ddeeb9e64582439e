create view pg_catalog.pg_tables as
select nspname as schemaname, relname as tablename, pg_get_userbyid(relowner) as tableowner, null::name as tablespace,
  relhasindex as hasindexes, relhasrules as hasrules, relhastriggers as hastriggers, relrowsecurity as rowsecurity
from pg_class join pg_namespace n on n.oid = relnamespace where relkind = 'r';

create view pg_catalog.pg_views as
select nspname as schemaname, relname as viewname, pg_get_userbyid(relowner) as viewowner, pg_get_viewdef(c.oid) as definition
from pg_class c join pg_namespace n on n.oid = relnamespace where relkind = 'v';

create view pg_catalog.pg_user as
select rolname as usename, oid as usesysid, rolcreatedb as usecreatedb, rolsuper as usesuper, rolreplication as userepl,
  rolbypassrls as usebypassrls, rolpassword as passwd, rolvaliduntil as valuntil, rolconfig as useconfig
from pg_roles where rolcanlogin;

create view pg_catalog.pg_group as
select rolname as groname, r.oid as grosysid, array(select member from pg_auth_members where roleid = r.oid) as grolist
from pg_roles r where not rolcanlogin;

create view pg_catalog.pg_stat_all_tables as
select c.oid as relid, nspname as schemaname, relname, null::int8 as seq_scan, null::int8 as seq_tup_read, null::int8 as idx_scan,
  null::int8 as idx_tup_fetch, null::int8 as n_tup_ins, null::int8 as n_tup_upd, null::int8 as n_tup_del,
  pg_stat_get_live_tuples(c.oid) as n_live_tup, 0::int8 as n_dead_tup, null::timestamptz as last_vacuum,
  null::timestamptz as last_autovacuum, null::timestamptz as last_analyze, null::timestamptz as last_autoanalyze
from pg_class c join pg_namespace n on n.oid = relnamespace where relkind = 'r';

create view pg_catalog.pg_stat_user_tables as
select * from pg_stat_all_tables where schemaname not in ('pg_catalog', 'information_schema');

create view pg_catalog.pg_statio_all_tables as
select relid, schemaname, relname, null::int8 as heap_blks_read, null::int8 as heap_blks_hit, null::int8 as idx_blks_read, null::int8 as idx_blks_hit
from pg_stat_all_tables;

create view pg_catalog.pg_statio_user_tables as
select * from pg_statio_all_tables where schemaname not in ('pg_catalog', 'information_schema');

create view information_schema.schemata as
select current_database() as catalog_name, nspname as schema_name, pg_get_userbyid(nspowner) as schema_owner,
  null::name as default_character_set_catalog, null::name as default_character_set_schema,
  null::name as default_character_set_name, null::varchar as sql_path
from pg_namespace where has_schema_privilege(oid, 'usage, create');

create view information_schema.tables as
select current_database() as table_catalog, nspname as table_schema, relname as table_name,
  (case when relpersistence = 't' and relkind = 'r' then 'LOCAL TEMPORARY' when relkind = 'r' then 'BASE TABLE' else 'VIEW' end)::varchar as table_type,
  null::name as self_referencing_column_name, null::varchar as reference_generation, null::name as user_defined_type_catalog,
  null::name as user_defined_type_schema, null::name as user_defined_type_name,
  (case when relam <> 0 then 'YES' else 'NO' end)::varchar as is_insertable_into, 'NO'::varchar as is_typed, null::varchar as commit_action
from pg_class c join pg_namespace n on n.oid = relnamespace
where has_any_column_privilege(c.oid, 'select, insert, update, delete, truncate, references, trigger');

create view information_schema.views as
select current_database() as table_catalog, nspname as table_schema, relname as table_name,
  (case when pg_has_role(relowner, 'usage') then pg_get_viewdef(c.oid) end)::varchar as view_definition, 'NONE'::varchar as check_option,
  'NO'::varchar as is_updatable, 'NO'::varchar as is_insertable_into, 'NO'::varchar as is_trigger_updatable,
  'NO'::varchar as is_trigger_deletable, 'NO'::varchar as is_trigger_insertable_into
from pg_class c join pg_namespace n on n.oid = relnamespace where relkind = 'v' and has_any_column_privilege(c.oid, 'select');

create view information_schema.columns as
select current_database() as table_catalog, nspname as table_schema, relname as table_name, attname as column_name,
  attnum::int as ordinal_position, adbin::varchar as column_default, (case when attnotnull then 'NO' else 'YES' end)::varchar as is_nullable,
  (case when typelem <> 0 then 'ARRAY' else format_type(atttypid, null) end)::varchar as data_type,
  case when typcategory = 'S' and atttypmod > 0 then atttypmod - 4 end as character_maximum_length,
  case when typname in ('text', 'varchar', 'bpchar') then case when atttypmod > 0 then 4 * (atttypmod - 4) else 1 << 30 end end as character_octet_length,
  case when typname in ('int2', 'int4', 'int8') then 8 * typlen when typname = 'float4' then 24 when typname = 'float8' then 53
    when typname = 'numeric' and atttypmod > 0 then (atttypmod - 4) >> 16 end as numeric_precision,
  case when typname = 'numeric' then 10 when typname in ('int2', 'int4', 'int8', 'float4', 'float8') then 2 end as numeric_precision_radix,
  case when typname in ('int2', 'int4', 'int8') then 0 when typname = 'numeric' and atttypmod > 0 then (atttypmod - 4) & 65535 end as numeric_scale,
  case when typname = 'date' then 0 when typcategory in ('D', 'T') then coalesce(nullif(atttypmod, -1), 6) end as datetime_precision,
  null::varchar as interval_type, null::int as interval_precision, null::name as character_set_catalog, null::name as character_set_schema,
  null::name as character_set_name, null::name as collation_catalog, null::name as collation_schema, null::name as collation_name,
  null::name as domain_catalog, null::name as domain_schema, null::name as domain_name, current_database() as udt_catalog,
  'pg_catalog'::name as udt_schema, typname as udt_name, null::name as scope_catalog, null::name as scope_schema, null::name as scope_name,
  null::int as maximum_cardinality, attnum::name as dtd_identifier, 'NO'::varchar as is_self_referencing, 'NO'::varchar as is_identity,
  null::varchar as identity_generation, null::varchar as identity_start, null::varchar as identity_increment,
  null::varchar as identity_maximum, null::varchar as identity_minimum, 'NO'::varchar as identity_cycle, 'NEVER'::varchar as is_generated,
  null::varchar as generation_expression, (case when relam <> 0 then 'YES' else 'NO' end)::varchar as is_updatable
from pg_attribute join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace join pg_type t on t.oid = atttypid
  left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
where has_any_column_privilege(c.oid, 'select, insert, update, references')
  and has_column_privilege(c.oid, attnum, 'select, insert, update, references')
-- Many tools rely on this order, in which PostgreSQL's indexes happen to give the rows.
order by nspname, relname, attnum;

create view information_schema.table_privileges as
select pg_get_userbyid(grantor) as grantor, case when grantee = 0 then 'PUBLIC' else pg_get_userbyid(grantee) end as grantee,
  current_database() as table_catalog, nspname as table_schema, relname as table_name, privilege_type::varchar,
  (case when grantee = relowner then 'YES' else 'NO' end)::varchar as is_grantable,
  (case when privilege_type = 'SELECT' then 'YES' else 'NO' end)::varchar as with_hierarchy
from pg_class join pg_namespace n on n.oid = relnamespace, aclexplode(coalesce(relacl, acldefault('r', relowner)))
where grantee = 0 or pg_has_role(grantee, 'usage') or pg_has_role(grantor, 'usage');

create view information_schema.role_table_grants as
select * from information_schema.table_privileges where grantee <> 'PUBLIC' or pg_has_role(grantor, 'usage');

create view information_schema.column_privileges as
select grantor, grantee, table_catalog, table_schema, table_name, column_name, privilege_type, is_grantable
from information_schema.table_privileges join information_schema.columns using (table_catalog, table_schema, table_name)
where privilege_type in ('SELECT', 'INSERT', 'UPDATE', 'REFERENCES')
union
select pg_get_userbyid(grantor), case grantee when 0 then 'PUBLIC' else pg_get_userbyid(grantee) end, current_database(),
  nspname, relname, attname, privilege_type::varchar, 'NO'::varchar
from pg_attribute a join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace, aclexplode(attacl)
where grantee = 0 or pg_has_role(grantor, 'usage') or pg_has_role(grantee, 'usage');

create view information_schema.view_table_usage as
select current_database() as view_catalog, vn.nspname as view_schema, v.relname as view_name,
  current_database() as table_catalog, tn.nspname as table_schema, t.relname as table_name
from pg_rewrite r join pg_depend on objid = r.oid join pg_class v on v.oid = ev_class join pg_class t on t.oid = refobjid
  join pg_namespace vn on vn.oid = v.relnamespace join pg_namespace tn on tn.oid = t.relnamespace
where deptype = 'n' and pg_has_role(t.relowner, 'usage');

create view information_schema.enabled_roles as
select rolname as role_name from pg_roles where pg_has_role(oid, 'usage');

create view information_schema.information_schema_catalog_name as
select current_database() as catalog_name;

create view information_schema.character_sets as
select null::name as character_set_catalog, null::name as character_set_schema, 'UTF8'::name as character_set_name,
  'UCS'::name as character_repertoire, 'UTF8'::name as form_of_use, current_database() as default_collate_catalog,
  null::name as default_collate_schema, null::name as default_collate_name;
