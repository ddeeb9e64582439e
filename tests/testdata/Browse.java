import java.math.BigDecimal;
import java.sql.*;

/** Browses, pages and writes as a BI tool does, and prints what it sees. */
public class Browse {
  static void print(ResultSet rows, String a, String b, String c) throws SQLException {
    while (rows.next()) System.out.println(rows.getString(a) + " " + rows.getString(b) + " " + rows.getString(c));
  }

  public static void main(String[] args) throws SQLException {
    try (Connection db = DriverManager.getConnection(args[0])) {
      print(db.getMetaData().getTables(null, "shop", "%", null), "TABLE_NAME", "TABLE_TYPE", "REMARKS");
      print(db.getMetaData().getColumns(null, "shop", "goods", "%"), "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE");

      db.setAutoCommit(false);
      PreparedStatement paged = db.prepareStatement("select price from shop.goods where id > ?");
      paged.setInt(1, 0);
      paged.setFetchSize(64);
      ResultSet rows = paged.executeQuery();
      int count = 0;
      BigDecimal sum = BigDecimal.ZERO;
      for (; rows.next(); count++) sum = sum.add(rows.getBigDecimal(1));
      System.out.println(rows.getMetaData().unwrap(org.postgresql.jdbc.PgResultSetMetaData.class).getBaseTableName(1) + " " + count + " " + sum);

      PreparedStatement insert = db.prepareStatement("insert into shop.goods (id) values (?)");
      for (int id = 501; id <= 502; id++) {
        insert.setInt(1, id);
        insert.addBatch();
      }
      insert.executeBatch();
      Savepoint before = db.setSavepoint();
      db.createStatement().execute("delete from shop.goods");
      db.rollback(before);
      db.commit();
      rows = db.createStatement().executeQuery("select count(*) from shop.goods");
      rows.next();
      System.out.println(rows.getLong(1));
    }
  }
}
