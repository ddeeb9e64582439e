select count(*) from (select visitor, "at" - lag("at") over (partition by visitor order by "at", id) gap from hits) s where gap > interval '30 minutes';
