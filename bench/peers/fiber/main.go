// Fiber's idempotency middleware, in front of the API or of a handler of its own.
package main

import (
	"flag"
	"log"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v3"
	"github.com/gofiber/fiber/v3/middleware/idempotency"
	"github.com/gofiber/storage/redis/v3"
	"github.com/valyala/fasthttp"
)

func main() {
	listen := flag.String("listen", "", "HOST:PORT to serve on")
	api := flag.String("api", "", "HOST:PORT of the API; without it, this is the API")
	store := flag.String("redis", "", "HOST:PORT of Redis; without it, keys are kept in memory")
	unguarded := flag.Bool("unguarded", false, "leave the middleware out")
	flag.Parse()

	app := fiber.New()
	if !*unguarded {
		config := idempotency.Config{KeyHeader: "Idempotency-Key", Lifetime: 24 * time.Hour}
		if *store != "" {
			// The default pool has ten connections for each core, so requests would queue for one.
			config.Storage = redis.New(redis.Config{Addrs: []string{*store}, PoolSize: 128})
		}
		app.Use(idempotency.New(config))
	}
	if *api == "" {
		servePayments(app)
	} else {
		forward(app, *api)
	}
	log.Fatal(app.Listen(*listen, fiber.ListenConfig{DisableStartupMessage: true}))
}

// The same as bench/library.cpp does.
func servePayments(app *fiber.App) {
	const rest = `","status":"succeeded","amount":12900,"currency":"eur","customer":"cus_8f3a61c2d4e7",` +
		`"description":"Order 2048: two desk lamps","captured":true,"livemode":false}`
	var count atomic.Int64
	app.Get("/count", func(c fiber.Ctx) error {
		return c.SendString(strconv.FormatInt(count.Load(), 10))
	})
	app.Post("/v1/payments", func(c fiber.Ctx) error {
		c.Set("Content-Type", "application/json")
		return c.Status(201).SendString(`{"id":"pay_` + strconv.FormatInt(count.Add(1), 10) + rest)
	})
}

func forward(app *fiber.App, api string) {
	// The proxy middleware ends in this same call. Making it directly is the cheapest way to forward.
	upstream := &fasthttp.HostClient{Addr: api}
	app.Use(func(c fiber.Ctx) error {
		return upstream.Do(c.Request(), c.Response())
	})
}
