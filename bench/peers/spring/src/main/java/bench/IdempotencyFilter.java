package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.util.ContentCachingResponseWrapper;

/** Claims a key with SETNX, then stores the answer as its status, content type and body on three lines. */
@Component
class IdempotencyFilter extends OncePerRequestFilter {
  private static final String RUNNING = "running";
  private static final Duration LIFETIME = Duration.ofHours(24);

  private final StringRedisTemplate redis;
  private final Duration lease;

  IdempotencyFilter(StringRedisTemplate redis, Environment settings) {
    this.redis = redis;
    this.lease = Duration.ofSeconds(settings.getRequiredProperty("lease-seconds", Long.class));
  }

  @Override
  protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    String key = request.getHeader("Idempotency-Key");
    if (key == null) {
      chain.doFilter(request, response);
      return;
    }
    String id = "idempotency:" + key;
    if (!Boolean.TRUE.equals(redis.opsForValue().setIfAbsent(id, RUNNING, lease))) {
      replay(redis.opsForValue().get(id), response);
      return;
    }
    var answer = new ContentCachingResponseWrapper(response);
    chain.doFilter(request, answer);
    String body = new String(answer.getContentAsByteArray(), UTF_8);
    redis.opsForValue().set(id, answer.getStatus() + "\n" + answer.getContentType() + "\n" + body, LIFETIME);
    answer.copyBodyToResponse();
  }

  private static void replay(String stored, HttpServletResponse response) throws IOException {
    if (stored == null || stored.equals(RUNNING)) {
      response.setStatus(HttpServletResponse.SC_CONFLICT);
      return;
    }
    String[] parts = stored.split("\n", 3);
    byte[] body = parts[2].getBytes(UTF_8);
    response.setStatus(Integer.parseInt(parts[0]));
    response.setContentType(parts[1]);
    response.setContentLength(body.length);
    response.getOutputStream().write(body);
  }
}
