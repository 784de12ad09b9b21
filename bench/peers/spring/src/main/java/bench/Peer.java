package bench;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Spring Boot with a Redis SETNX filter, in front of the API. */
@SpringBootApplication
public class Peer {
  public static void main(String[] args) {
    SpringApplication.run(Peer.class, args);
  }

  /** A servlet and not a controller, so that forwarding does not pay for MVC's dispatch. */
  @Bean
  ServletRegistrationBean<Forwarder> forwarder(Environment settings) {
    return new ServletRegistrationBean<>(new Forwarder(settings.getRequiredProperty("api")), "/*");
  }
}
