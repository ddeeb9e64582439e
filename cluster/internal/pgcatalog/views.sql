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
from pg_class c join pg_namespace n on n.oid = relnamespace where relkind in ('r', 'm');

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
where relkind in ('r', 'v') and has_any_column_privilege(c.oid, 'select, insert, update, delete, truncate, references, trigger');

create view information_schema.views as
select current_database() as table_catalog, nspname as table_schema, relname as table_name,
  (case when pg_has_role(relowner, 'usage') then pg_get_viewdef(c.oid) end)::varchar as view_definition, 'NONE'::varchar as check_option,
  'NO'::varchar as is_updatable, 'NO'::varchar as is_insertable_into, 'NO'::varchar as is_trigger_updatable,
  'NO'::varchar as is_trigger_deletable, 'NO'::varchar as is_trigger_insertable_into
from pg_class c join pg_namespace n on n.oid = relnamespace where relkind = 'v' and has_any_column_privilege(c.oid, 'select');

create view information_schema.columns as
select current_database() as table_catalog, nspname as table_schema, relname as table_name, attname as column_name,
  attnum::int as ordinal_position, (case when attgenerated = '' then adbin end)::varchar as column_default,
  (case when attnotnull then 'NO' else 'YES' end)::varchar as is_nullable,
  (case when typelem <> 0 then 'ARRAY' when typtype = 'e' then 'USER-DEFINED' else format_type(atttypid, null) end)::varchar as data_type,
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
  typnamespace::regnamespace::text::name as udt_schema, typname as udt_name, null::name as scope_catalog, null::name as scope_schema, null::name as scope_name,
  null::int as maximum_cardinality, attnum::name as dtd_identifier, 'NO'::varchar as is_self_referencing,
  (case attidentity when '' then 'NO' else 'YES' end)::varchar as is_identity,
  (case attidentity when 'a' then 'ALWAYS' when 'd' then 'BY DEFAULT' end)::varchar as identity_generation,
  seqstart::varchar as identity_start, seqincrement::varchar as identity_increment, seqmax::varchar as identity_maximum,
  seqmin::varchar as identity_minimum, (case when seqcycle then 'YES' else 'NO' end)::varchar as identity_cycle,
  (case attgenerated when '' then 'NEVER' else 'ALWAYS' end)::varchar as is_generated,
  (case when attgenerated <> '' then adbin end)::varchar as generation_expression, (case when relam <> 0 then 'YES' else 'NO' end)::varchar as is_updatable
from pg_attribute join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace join pg_type t on t.oid = atttypid
  left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
  left join pg_sequence on seqrelid = case when attidentity <> '' then
    pg_get_serial_sequence(c.oid::regclass::text, attname)::regclass::oid end
where relkind in ('r', 'v') and has_any_column_privilege(c.oid, 'select, insert, update, references')
  and has_column_privilege(c.oid, attnum, 'select, insert, update, references')
-- Many tools rely on this order, in which PostgreSQL's indexes happen to give the rows.
order by nspname, relname, attnum;

create view information_schema.table_privileges as
select pg_get_userbyid(grantor) as grantor, case when grantee = 0 then 'PUBLIC' else pg_get_userbyid(grantee) end as grantee,
  current_database() as table_catalog, nspname as table_schema, relname as table_name, privilege_type::varchar,
  (case when grantee = relowner then 'YES' else 'NO' end)::varchar as is_grantable,
  (case when privilege_type = 'SELECT' then 'YES' else 'NO' end)::varchar as with_hierarchy
from pg_class join pg_namespace n on n.oid = relnamespace, aclexplode(coalesce(relacl, acldefault('r', relowner)))
where relkind in ('r', 'v') and (grantee = 0 or pg_has_role(grantee, 'usage') or pg_has_role(grantor, 'usage'));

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

create view pg_catalog.pg_indexes as
select nspname as schemaname, t.relname as tablename, i.relname as indexname, null::name as tablespace,
  pg_get_indexdef(i.oid) as indexdef
from pg_index join pg_class i on i.oid = indexrelid join pg_class t on t.oid = indrelid
  join pg_namespace n on n.oid = t.relnamespace;

create view pg_catalog.pg_matviews as
select nspname as schemaname, relname as matviewname, pg_get_userbyid(relowner) as matviewowner, null::name as tablespace,
  relhasindex as hasindexes, relispopulated as ispopulated, pg_get_viewdef(c.oid) as definition
from pg_class c join pg_namespace n on n.oid = relnamespace where relkind = 'm';

create view pg_catalog.pg_sequences as
select nspname as schemaname, relname as sequencename, pg_get_userbyid(relowner) as sequenceowner,
  seqtypid::regtype as data_type, seqstart as start_value, seqmin as min_value, seqmax as max_value,
  seqincrement as increment_by, seqcycle as cycle, seqcache as cache_size, pg_sequence_last_value(c.oid) as last_value
from pg_sequence join pg_class c on c.oid = seqrelid join pg_namespace n on n.oid = relnamespace;

create view information_schema.sequences as
select current_database() as sequence_catalog, nspname as sequence_schema, relname as sequence_name,
  format_type(seqtypid, null)::varchar as data_type, 8 * typlen as numeric_precision, 2 as numeric_precision_radix,
  0 as numeric_scale, seqstart::varchar as start_value, seqmin::varchar as minimum_value, seqmax::varchar as maximum_value,
  seqincrement::varchar as increment, (case when seqcycle then 'YES' else 'NO' end)::varchar as cycle_option
from pg_sequence join pg_class c on c.oid = seqrelid join pg_namespace n on n.oid = relnamespace
  join pg_type t on t.oid = seqtypid
where c.oid not in (select objid from pg_depend where deptype = 'i') and has_sequence_privilege(c.oid, 'select, update, usage');

create view information_schema.table_constraints as
select current_database() as constraint_catalog, nspname as constraint_schema, conname as constraint_name,
  current_database() as table_catalog, nspname as table_schema, relname as table_name,
  (case contype when 'p' then 'PRIMARY KEY' when 'u' then 'UNIQUE' when 'f' then 'FOREIGN KEY' else 'CHECK' end)::varchar
    as constraint_type,
  (case when condeferrable then 'YES' else 'NO' end)::varchar as is_deferrable,
  (case when condeferred then 'YES' else 'NO' end)::varchar as initially_deferred, 'YES'::varchar as enforced,
  (case when contype <> 'u' then null when indnullsnotdistinct then 'NO' else 'YES' end)::varchar as nulls_distinct
from pg_constraint join pg_class c on c.oid = conrelid join pg_namespace n on n.oid = relnamespace
  left join pg_index on indexrelid = conindid
where has_any_column_privilege(c.oid, 'select, insert, update, delete, truncate, references');

create view information_schema.check_constraints as
select current_database() as constraint_catalog, nspname as constraint_schema, conname as constraint_name,
  substr(pg_get_constraintdef(k.oid), 7)::varchar as check_clause
from pg_constraint k join pg_namespace n on n.oid = connamespace
where contype = 'c' and has_any_column_privilege(conrelid, 'select, insert, update');

create view information_schema.key_column_usage as
select current_database() as constraint_catalog, nspname as constraint_schema, conname as constraint_name,
  current_database() as table_catalog, nspname as table_schema, relname as table_name, attname as column_name,
  array_position(conkey, attnum) as ordinal_position,
  array_position(indkey::int2[], confkey[array_position(conkey, attnum)]) as position_in_unique_constraint
from pg_constraint join pg_class c on c.oid = conrelid join pg_namespace n on n.oid = relnamespace
  join pg_attribute on attrelid = c.oid and attnum = any (conkey) join pg_index on indexrelid = conindid
where has_column_privilege(c.oid, attnum, 'select, insert, update, references')
order by nspname, relname, conname, ordinal_position;

create view information_schema.constraint_column_usage as
select current_database() as table_catalog, tn.nspname as table_schema, relname as table_name, attname as column_name,
  current_database() as constraint_catalog, n.nspname as constraint_schema, conname as constraint_name
from pg_constraint join pg_class c on c.oid = case contype when 'f' then confrelid else conrelid end
  join pg_namespace n on n.oid = connamespace join pg_namespace tn on tn.oid = relnamespace
  join pg_attribute on attrelid = c.oid and attnum = any (coalesce(confkey, conkey))
where has_column_privilege(c.oid, attnum, 'select, insert, update, references');

create view information_schema.constraint_table_usage as
select current_database() as table_catalog, tn.nspname as table_schema, relname as table_name,
  current_database() as constraint_catalog, n.nspname as constraint_schema, conname as constraint_name
from pg_constraint join pg_class c on c.oid = case contype when 'f' then confrelid else conrelid end
  join pg_namespace n on n.oid = connamespace join pg_namespace tn on tn.oid = relnamespace
where contype <> 'c' and has_any_column_privilege(c.oid, 'select, insert, update, references');

create view information_schema.referential_constraints as
select current_database() as constraint_catalog, n.nspname as constraint_schema, conname as constraint_name,
  current_database() as unique_constraint_catalog, un.nspname as unique_constraint_schema, relname as unique_constraint_name,
  (case confmatchtype when 'f' then 'FULL' else 'NONE' end)::varchar as match_option,
  (case confupdtype when 'c' then 'CASCADE' when 'n' then 'SET NULL' when 'd' then 'SET DEFAULT' when 'r' then 'RESTRICT'
    else 'NO ACTION' end)::varchar as update_rule,
  (case confdeltype when 'c' then 'CASCADE' when 'n' then 'SET NULL' when 'd' then 'SET DEFAULT' when 'r' then 'RESTRICT'
    else 'NO ACTION' end)::varchar as delete_rule
from pg_constraint join pg_namespace n on n.oid = connamespace join pg_class i on i.oid = conindid
  join pg_namespace un on un.oid = relnamespace
where contype = 'f' and has_any_column_privilege(conrelid, 'select, insert, update, references');

create view information_schema.routines as
select current_database() as specific_catalog, nspname as specific_schema, (proname || '_' || p.oid)::name as specific_name,
  current_database() as routine_catalog, nspname as routine_schema, proname as routine_name, 'FUNCTION'::varchar as routine_type,
  null::name as module_catalog, null::name as module_schema, null::name as module_name, null::name as udt_catalog,
  null::name as udt_schema, null::name as udt_name, format_type(prorettype, null)::varchar as data_type,
  'SQL'::varchar as routine_body, prosrc::varchar as routine_definition, 'SQL'::varchar as external_language
from pg_proc p join pg_namespace n on n.oid = pronamespace where nspname <> 'pg_catalog';

create view information_schema.parameters as
select current_database() as specific_catalog, nspname as specific_schema, (proname || '_' || p.oid)::name as specific_name,
  i::int as ordinal_position, 'IN'::varchar as parameter_mode, 'NO'::varchar as is_result, 'NO'::varchar as as_locator,
  nullif(proargnames[i], '')::name as parameter_name, format_type(type, null)::varchar as data_type,
  null::int as character_maximum_length, null::int as character_octet_length, null::name as character_set_catalog
from pg_proc p join pg_namespace n on n.oid = pronamespace, unnest(proargtypes) with ordinality as a(type, i)
where nspname <> 'pg_catalog';

create view information_schema.element_types as
select current_database() as object_catalog, nspname as object_schema, relname as object_name, 'TABLE'::varchar as object_type,
  attnum::name as collection_type_identifier,
  (case e.typtype when 'e' then 'USER-DEFINED' else format_type(e.oid, null) end)::varchar as data_type,
  null::int as character_maximum_length, null::int as character_octet_length, null::int as numeric_precision,
  null::int as numeric_precision_radix, null::int as numeric_scale, null::int as datetime_precision,
  current_database() as udt_catalog, e.typnamespace::regnamespace::text::name as udt_schema, e.typname as udt_name,
  null::int as maximum_cardinality, ('a' || attnum)::name as dtd_identifier
from pg_attribute join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace
  join pg_type t on t.oid = atttypid join pg_type e on e.oid = t.typelem
where relkind in ('r', 'v') and has_column_privilege(c.oid, attnum, 'select, insert, update, references');
