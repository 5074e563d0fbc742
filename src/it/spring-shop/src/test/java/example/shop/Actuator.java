package example.shop;

import com.jayway.jsonpath.JsonPath;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

record Actuator(int port) {
    private static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    String databaseHealth() {
        return read("health", "$.components.db.status");
    }

    /** A gauge's value or a timer's count. */
    double meter(String name, String tag) {
        return this.<Number>read("metrics/" + name + "?tag=" + tag, "$.measurements[0].value")
                .doubleValue();
    }

    <T> T read(String endpoint, String jsonPath) {
        return JsonPath.read(request("/actuator/" + endpoint).join().body(), jsonPath);
    }

    HttpResponse<String> operate(String pool, String action) {
        return post(pool, "{\"action\": \"" + action + "\"}");
    }

    HttpResponse<String> revoke(String pool, Object id) {
        return post(pool, "{\"action\": \"revoke\", \"id\": " + id + "}");
    }

    private HttpResponse<String> post(String pool, String json) {
        return send(to("/actuator/fairpool/" + pool)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(json)))
                .join();
    }

    CompletableFuture<HttpResponse<String>> request(String path) {
        return send(to(path));
    }

    private HttpRequest.Builder to(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(Duration.ofMinutes(2));
    }

    private static CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
        return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    }
}
