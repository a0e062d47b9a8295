async (size) => {
  const params = { objectType: "NewsletterSubscription", key: "shopper1@example.com" };
  for (let first = 0; first < size; first += 10) {
    const body = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`c_field${first + index}`, "set"]));
    await scapi.call("updateCustomObject", { params, body });
  }
  return size / 10;
}
