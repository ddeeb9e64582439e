select count(*) from hits where message ~ '.*error [0-9]+ in (db|cache).*';
