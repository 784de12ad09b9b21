package recipe;

import java.security.Principal;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** An OAuth 2 resource server with no idempotency code: every call that reaches it charges. */
@SpringBootApplication
@RestController
public class Payments {
  record Order(long amount) {}

  record Payment(long number, String payer, long amount) {}

  private final AtomicLong charges = new AtomicLong();

  @PostMapping("/payments")
  @ResponseStatus(HttpStatus.CREATED)
  Payment pay(@RequestBody Order order, Principal payer) {
    return new Payment(charges.incrementAndGet(), payer.getName(), order.amount());
  }

  public static void main(String[] args) {
    SpringApplication.run(Payments.class, args);
  }
}
