import { openShop } from "./shop.js";

const shop = await openShop();
console.log(`Open ${shop.pageUrl}, and press Ctrl-C when you are done.`);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, shop.close);
