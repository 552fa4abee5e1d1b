import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * Flink CEP on SEQ(A, B+, C) per key. Prints one line of JSON.
 *
 * <p>usage: FlinkSequence next|any FILE WINDOW_MS
 *
 * <p>The clock runs from the first event to the last match, so neither reading the file nor starting the JVM and
 * the cluster counts. The job runs in this JVM, and so shares the static fields.
 */
public final class FlinkSequence {
    /** The digest of the matches is the sum of the squares of their tags' sums, modulo this. */
    private static final long MODULUS = Integer.MAX_VALUE;

    private static Event[] events;
    private static volatile long startedNanos;
    private static volatile String result;

    /** A POJO, which Flink serialises without Kryo. */
    public static final class Event {
        public char type;
        public int key;
        public long millis;
        public long tag;
    }

    public static void main(String[] arguments) throws Exception {
        try (var lines = Files.lines(Path.of(arguments[1]))) {
            var json = new ObjectMapper();
            events = lines.map(line -> read(json, line)).toArray(Event[]::new);
        }
        var environment = StreamExecutionEnvironment.createLocalEnvironment(1, settings());
        var inOrder = WatermarkStrategy.<Event>forMonotonousTimestamps();
        var stream = environment
                .fromSequence(0, events.length - 1)
                .map(FlinkSequence::event)
                .assignTimestampsAndWatermarks(inOrder.withTimestampAssigner((event, none) -> event.millis));
        // With one task there is nothing to shuffle. `keyBy` would serialise each event for a second thread.
        var keyed = DataStreamUtils.reinterpretAsKeyedStream(stream, event -> event.key, Types.INT);
        var window = Duration.ofMillis(Long.parseLong(arguments[2]));
        CEP.pattern(keyed, pattern(arguments[0].equals("any")).within(window))
                .process(new Tally())
                .sinkTo(new DiscardingSink<>());
        environment.execute();
        System.out.println(result);
    }

    private static Configuration settings() {
        var settings = new Configuration();
        for (var address : List.of(
                "jobmanager.bind-host",
                "jobmanager.rpc.address",
                "rest.address",
                "rest.bind-address",
                "taskmanager.bind-host",
                "taskmanager.host")) {
            settings.setString(address, "127.0.0.1");
        }
        settings.setString("rest.bind-port", "0");
        settings.setString("web.submit.enable", "false");
        settings.setString("web.cancel.enable", "false");
        settings.setString("pipeline.object-reuse", "true");
        settings.setString("pipeline.generic-types", "false");
        // Events wait in keyed state until a watermark comes, and fewer of them are handled faster.
        settings.setString("pipeline.auto-watermark-interval", "1 ms");
        return settings;
    }

    private static Pattern<Event, Event> pattern(boolean skipsTillAny) {
        var a = Pattern.<Event>begin("a").where(is('A'));
        if (skipsTillAny) {
            var bs = a.followedByAny("b").where(is('B')).oneOrMore().allowCombinations();
            return bs.followedByAny("c").where(is('C'));
        }
        return a.followedBy("b").where(is('B')).oneOrMore().followedBy("c").where(is('C'));
    }

    private static SimpleCondition<Event> is(char type) {
        return SimpleCondition.of(event -> event.type == type);
    }

    private static Event event(long number) {
        if (number == 0) {
            startedNanos = System.nanoTime();
        }
        return events[(int) number];
    }

    private static Event read(ObjectMapper json, String line) {
        JsonNode members;
        try {
            members = json.readTree(line);
        } catch (IOException fault) {
            throw new UncheckedIOException(fault);
        }
        var event = new Event();
        event.type = members.get("type").asText().charAt(0);
        event.key = members.get("key").asInt();
        event.millis = Instant.parse(members.get("time").asText()).toEpochMilli();
        event.tag = members.get("tag").asLong();
        return event;
    }

    private static final class Tally extends PatternProcessFunction<Event, Long> {
        private static final long serialVersionUID = 1;

        private long matches;
        private long digest;

        @Override
        public void processMatch(Map<String, List<Event>> match, Context context, Collector<Long> out) {
            long tags = 0;
            for (var part : match.values()) {
                for (var event : part) {
                    tags = (tags + event.tag) % MODULUS;
                }
            }
            matches += 1;
            digest = (digest + tags * tags) % MODULUS;
        }

        @Override
        public void close() {
            double seconds = (System.nanoTime() - startedNanos) / 1e9;
            var form = "{\"events\":%d,\"matches\":%d,\"digest\":%d,\"seconds\":%f}";
            result = String.format(Locale.ROOT, form, events.length, matches, digest, seconds);
        }
    }
}
