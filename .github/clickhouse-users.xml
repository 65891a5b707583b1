<!-- For the throw-away server in CI. The same user as in tests/support/clickhouse_server.py. -->
<clickhouse>
  <users>
    <writer>
      <password><![CDATA[pass word&1]]></password>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <quota>default</quota>
    </writer>
  </users>
</clickhouse>
