#!/bin/sh
# Puts the Kafka broker's jars in .tools/kafka/libs, and installs kcat.
set -eu
version=4.4.0
home=.tools/kafka

scripts/need.sh java default-jre-headless
scripts/need.sh kcat kcat
[ -e "$home/libs/kafka_2.13-$version.jar" ] && exit 0

scripts/need.sh mvn maven
echo "Fetching Kafka $version" >&2
rm -rf "$home"
mkdir -p "$home"
cat >"$home/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>tightwire</groupId>
  <artifactId>test-broker</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>$version</version>
    </dependency>
  </dependencies>
</project>
POM
# The rename comes last, so that an interrupted download does not pass for a finished one.
MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" \
  mvn --batch-mode --quiet --file "$home/pom.xml" -DoutputDirectory=partial \
  org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
mv "$home/partial" "$home/libs"
