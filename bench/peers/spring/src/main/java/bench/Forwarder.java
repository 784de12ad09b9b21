package bench;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.hc.client5.http.classic.HttpClient;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.io.entity.EntityUtils;

/** Passes each POST to the API over pooled connections. */
class Forwarder extends HttpServlet {
  private static final int POOL_SIZE = 128;

  private final String api;
  private final HttpClient client =
      HttpClients.createMinimal(
          PoolingHttpClientConnectionManagerBuilder.create()
              .setMaxConnTotal(POOL_SIZE)
              .setMaxConnPerRoute(POOL_SIZE)
              .build());

  Forwarder(String api) {
    this.api = api;
  }

  @Override
  protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
    var post = new HttpPost(api + request.getRequestURI());
    post.setHeader("Authorization", request.getHeader("Authorization"));
    byte[] payload = request.getInputStream().readNBytes(request.getContentLength());
    post.setEntity(new ByteArrayEntity(payload, ContentType.APPLICATION_JSON));
    client.execute(
        post,
        answer -> {
          byte[] body = EntityUtils.toByteArray(answer.getEntity());
          response.setStatus(answer.getCode());
          response.setContentType(answer.getEntity().getContentType());
          response.setContentLength(body.length);
          response.getOutputStream().write(body);
          return null;
        });
  }
}
