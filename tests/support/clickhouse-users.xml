<!-- The users that the tests log in as. clickhouse_server.py names them too. -->
<clickhouse>
  <profiles>
    <default/>
    <compatible><compatibility>25.8</compatibility></compatible>
    <readonly><readonly>1</readonly></readonly>
    <both><compatibility>25.8</compatibility><readonly>1</readonly></both>
  </profiles>
  <roles>
    <analyst><grants><query>GRANT SELECT ON default.*</query></grants></analyst>
    <auditor><grants><query>GRANT SELECT ON system.*</query></grants></auditor>
    <loader><grants><query>GRANT INSERT ON default.*</query></grants></loader>
  </roles>
  <users>
    <default>
      <password/>
      <profile>default</profile>
    </default>
    <writer>
      <password>pass word&amp;1</password>
      <profile>default</profile>
    </writer>
    <compatible>
      <password>pass word&amp;1</password>
      <profile>compatible</profile>
    </compatible>
    <reader>
      <password>pass word&amp;1</password>
      <profile>readonly</profile>
    </reader>
    <compatible_reader>
      <password>pass word&amp;1</password>
      <profile>both</profile>
    </compatible_reader>
    <member>
      <password>pass word&amp;1</password>
      <profile>default</profile>
      <grants><query>GRANT analyst, auditor, loader</query></grants>
    </member>
  </users>
</clickhouse>
