select count(*) from hits where message ilike '%timeout%';
