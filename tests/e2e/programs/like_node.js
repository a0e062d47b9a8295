// Each case must come out as it does in Node. A throw counts by its name.
const utf8 = (text) => new TextEncoder().encode(text);
const parts = (url) =>
  ["href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]
    .map((part) => url[part]);
const changed = (value, change) => (change(value), `${value}`);

const cases = [
  () => parts(new URL("HTTPS://ann:p@ss@Bücher.example:8443/a/../b c?q=é#top")),
  () => parts(new URL("../x?y", "https://shop.example:443/a/b/c")),
  () => new URL("/relative"),
  () => [URL.canParse("a"), URL.canParse("a", "https://shop.example"), JSON.stringify(new URL("mailto:a@b"))],
  () => changed(new URL("https://shop.example/a?b#c"), (url) => Object.assign(url, { pathname: "é f", port: 81, hash: "" })),
  () => changed(new URL("https://shop.example:81"), (url) => Object.assign(url, { port: "x", protocol: "http" })),
  () => changed(new URL("https://shop.example/?a=1"), (url) => url.searchParams.append("b c", "d&é")),
  () => changed(new URL("https://shop.example/?a=1"), (url) => url.searchParams.delete("a")),
  () => changed(new URL("https://shop.example/?a=1"), (url) => {
    const { searchParams } = url;
    url.search = "b=2";
    searchParams.set("c", searchParams.get("b"));
  }),
  () => ["href", "search", "hash"].map((part) => changed(new URL("https://shop.example/?a=1"), (url) => {
    url.searchParams.append("b", 2);
    url[part] = "https://other.example/?c=3";
    url.searchParams.append("d", 4);
  })),
  () => changed(new URL("https://shop.example"), (url) => {
    for (let n = 0; n < 20_000; n++) url.searchParams.append("id", n);
  }).length,
  () => [...new URLSearchParams("?a=1+2&a=%C3%A9&b&=c&&d=%zz&e=%ff")],
  () => `${new URLSearchParams({ a: [1, 2], b: null, "c~*": "'()\ud800" })}`,
  () => `${new URLSearchParams(new Map([["a", 1]]))}&${new URLSearchParams(new URLSearchParams("b=2"))}`,
  () => new URLSearchParams([["a"]]),
  () => changed(new URLSearchParams("b=1&a=2&b=3&a=1"), (params) => params.sort()),
  () => changed(new URLSearchParams("b=1&a=2&b=3"), (params) => params.set("b", 4)),
  () => changed(new URLSearchParams("b=1&b=3"), (params) => params.delete("b", 3)),
  () => {
    const params = new URLSearchParams("a=1&a=2");
    const seen = [];
    params.forEach((value, name) => seen.push(name + value));
    return [seen, params.size, params.get("b"), params.getAll("a").join(), params.has("a", "3"), [...params.keys()]];
  },

  () => [[...utf8("aé😀\ud800")], utf8().length],
  () => [1, 2, 3, 6, 7].map((size) => new TextEncoder().encodeInto("aé😀", new Uint8Array(size))),
  () => [new TextDecoder().decode(utf8("\ufeffé").buffer), new TextDecoder().decode()],
  () => new TextDecoder("utf8", { ignoreBOM: true }).decode(utf8("\ufeffé")),
  () => new TextDecoder().decode(new DataView(utf8("abcé").buffer, 1, 3)),
  () => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xff)),
  () => ["latin1", "utf-16le", "shift_jis"].map((name) => new TextDecoder(name).decode(Uint8Array.of(0xe9, 0x41))),
  () => new TextDecoder("klingon"),
  () => {
    const decoder = new TextDecoder();
    return [...utf8("😀")].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true }));
  },

  () => [btoa("é\0a"), btoa(1), atob("6QBh"), atob(" YQ\n"), atob("YQ==")],
  () => btoa("€"),
  () => atob("a-b_"),
  () => atob("YQ="),

  () => ["utf8", "base64", "base64url", "HEX", "latin1", "ascii", undefined].map((to) => Buffer.from("é?>😀").toString(to)),
  () => ["w6k/Pg==", "w6k_Pg", "w6k/\nPg", "w6k/P"].map((text) => Buffer.from(text, "base64").toString()),
  () => ["C3a9", "c3a", "61zz62"].map((text) => [...Buffer.from(text, "hex")]),
  () => [Buffer.from("é€", "latin1"), Buffer.from("é€", "utf16le"), Buffer.from("é€", "ucs2").toString("utf-16le")],
  () => [Buffer.from([1, 256, -1]), Buffer.from(utf8("abc").buffer, 1, 1), Buffer.from(Buffer.from("a").toJSON())],
  () => [Buffer.from("abcdef").toString("utf8", 1, 3), `${Buffer.from("abcdef").slice(1, -1).subarray(1)}`],
  () => [Buffer.from("ab").map((byte) => byte + 1).toString(), Buffer.from("\ufeffa").toString()],
  () => [Buffer.alloc(2), Buffer.alloc(3, "ab"), Buffer.alloc(1, 7), Buffer.byteLength("é"), Buffer.byteLength("YQ==", "base64")],
  () => [undefined, 1, 3].map((length) => Buffer.concat([Buffer.from("a"), utf8("b")], length)),
  () => [Buffer.isBuffer(utf8("")), Buffer.isBuffer(Buffer.alloc(0)), Buffer.isEncoding("hex"), Buffer.isEncoding("x")],
  () => [Buffer.from("a").equals(utf8("a")), Buffer.compare(Buffer.from("a"), Buffer.from("ab"))],
  () => ["l", "é", 108, utf8("lo"), "x", ""].map((part) => ["includes", "indexOf", "lastIndexOf"].map((search) => Buffer.from("héllo")[search](part))),
  () => [Buffer.from("abab").indexOf("a", 1), Buffer.from("abab").indexOf("b", -1), Buffer.from("ab").indexOf("62", "hex")],
  () => [["ab"], [7, 1], ["a", 1, 2], ["6162", "hex"], [utf8("xy"), 1, 3], [""]].map((args) => Buffer.alloc(3, 1).fill(...args)),
  () => Buffer.from({ id: 1 }),
  () => Buffer.from(undefined),
  () => Buffer.from("a", "base32"),

  () => {
    const original = { map: new Map([[1, new Date(0)]]), big: 1n };
    original.self = original;
    const copy = structuredClone(original);
    return [copy !== original, copy.self === copy, copy.map.get(1).toISOString(), typeof copy.big];
  },
  () => crypto.getRandomValues(new Float32Array(1)),
  () => crypto.getRandomValues(new Uint8Array(65537)),

  () => new Intl.NumberFormat("de-DE", { style: "currency", currency: "EUR" }).format(1234.5),
  () => (1234567.891).toLocaleString("en-IN"),
  () => new Date(0).toLocaleDateString("ja-JP", { timeZone: "Asia/Tokyo", dateStyle: "full" }),
  () => ["2026-01-01", "2026-07-01"].map((day) => new Date(day).toLocaleString("sv-SE", { timeZone: "America/New_York" })),
  () => ["de", "sv"].map((locale) => ["z", "ä"].sort(new Intl.Collator(locale).compare)),
  () => [new Intl.RelativeTimeFormat("fr").format(-2, "day"), new Intl.ListFormat("es").format(["a", "b"])],
  () => [new Intl.DisplayNames("en", { type: "region" }).of("CH"), [...new Intl.Segmenter().segment("👍🏽a")].length],
];

const outcomes = cases.map((run) => {
  try {
    return JSON.stringify(run());
  } catch (error) {
    return `throws ${error.name}`;
  }
});
for (const [index, outcome] of outcomes.entries()) console.log(`case ${index + 1}: ${outcome}`);

console.log("text", 1, -0, 2n, null, undefined, true, Symbol("s"));
console.log("%s has %d of %i at %f: %j %o%c 100%% %x", "Ann", "2", 3.9, "1.5", { a: [1] }, "b", "color: red", "rest");
console.group("group");
console.log("two\nlines");
console.groupEnd();
console.log("%s and %s", "one");
console.log({ id: "a", "c-d": ["it's", 'a "b"\n'], empty: {}, none: [] });
console.log(new Map([["a", { b: 1 }]]), new Set([1]), new Uint8Array(2), Buffer.from("ab"));
console.log(new Date(0), new Date(NaN), /a/g, new Number(1), Promise.resolve(1), new Promise(() => {}));
console.log(function named() {}, async () => {}, class Box {}, new (class Point { x = 1; })());
console.log({ name: "x".repeat(50), brand: "y".repeat(50), tags: ["a"] });
