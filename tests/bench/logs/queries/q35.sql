select count(*) from hits where position('admin' in url) > 0 or url like '%.php';
