// Fiber's idempotency middleware with Redis storage, in front of the API.
package main

import (
	"flag"
	"log"
	"time"

	"github.com/gofiber/fiber/v3"
	"github.com/gofiber/fiber/v3/middleware/idempotency"
	"github.com/gofiber/storage/redis/v3"
	"github.com/valyala/fasthttp"
)

func main() {
	listen := flag.String("listen", "", "HOST:PORT to serve on")
	api := flag.String("api", "", "HOST:PORT of the API")
	store := flag.String("redis", "", "HOST:PORT of Redis")
	flag.Parse()

	app := fiber.New()
	app.Use(idempotency.New(idempotency.Config{
		KeyHeader: "Idempotency-Key",
		Lifetime:  24 * time.Hour,
		// The default pool has ten connections for each core, so requests would queue for one.
		Storage: redis.New(redis.Config{Addrs: []string{*store}, PoolSize: 128}),
	}))

	// The proxy middleware ends in this same call. Making it directly is the cheapest way to forward.
	upstream := &fasthttp.HostClient{Addr: *api}
	app.Use(func(c fiber.Ctx) error {
		return upstream.Do(c.Request(), c.Response())
	})

	log.Fatal(app.Listen(*listen, fiber.ListenConfig{DisableStartupMessage: true}))
}
