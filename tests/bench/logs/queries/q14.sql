select visitor from hits where visitor = 1234567890123456789;
