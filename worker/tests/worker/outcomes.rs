//! Each way in which a run can end has its own code.

use scapi_protocol::control::{Kind, Settings};
use scapi_protocol::{Code, Failure};
use serde_json::{Value, json};

use crate::support::{Answer, Program, SETTINGS, Server, failure, run, value};

fn place(failure: &Failure) -> (u32, u32) {
    failure.location.as_ref().map(|location| (location.line, location.column)).unwrap()
}

fn hint(failure: &Failure) -> &str {
    failure.hint.as_deref().unwrap()
}

#[test]
fn a_program_gives_its_value_and_runs_once() {
    assert_eq!(value("async () => 1"), 1);
    assert_eq!(value("async () => {}"), Value::Null);
    // The second is not the documented form after all, so it is compiled twice.
    for source in [
        "async () => { console.log('once'); return 2 }",
        "async (a?: number) => { console.log('once'); return 2 }",
    ] {
        let outcome = run(source);
        assert_eq!((outcome.value(), outcome.logs.len()), (json!(2), 1));
    }
}

#[test]
fn a_syntax_error_has_its_place() {
    let unparsed = failure("async () => {\n  return 1 +;\n}");
    assert_eq!((unparsed.code, place(&unparsed)), (Code::SyntaxError, (2, 13)));
    // Only V8 finds this one.
    let twice = failure("async () => {\n  let a; let a;\n}");
    assert_eq!((twice.code, place(&twice).0), (Code::SyntaxError, 2));
    assert!(twice.message.contains("declared") && !twice.message.contains("Uncaught"), "{twice}");
}

#[test]
fn a_throw_has_its_message_and_place() {
    let plain = failure("async () => { '😀'; throw new Error('boom') }");
    assert_eq!((plain.code, &*plain.message, place(&plain)), (Code::ProgramError, "boom", (1, 26)));
    let typed = failure("async () => {\n  await sleep(1);\n  return null.x;\n}");
    assert_eq!(
        (&*typed.message, place(&typed)),
        ("TypeError: Cannot read properties of null (reading 'x')", (3, 15))
    );
    assert_eq!(place(&failure("async () =>\n  new URL('nowhere')")), (2, 3));
    let in_timer =
        failure("async () => {\n  setTimeout(() => { throw new Error('late') });\n  await sleep(1e6);\n}");
    assert_eq!((&*in_timer.message, place(&in_timer).0), ("late", 2));
    assert_eq!(
        failure("async () => { queueMicrotask(() => { throw 'soon' }); await sleep(1e6) }").message,
        "soon"
    );
}

#[test]
fn any_value_may_be_thrown() {
    assert_eq!(failure("async () => { throw {status: 404} }").message, "{ status: 404 }");
    assert_eq!(failure("async () => { throw undefined }").message, "undefined");
    assert!(failure("async () => { throw new Error('\\0'.repeat(1e6)) }").message.len() <= 4000);
    let hostile = "async () => { throw Object.defineProperty(new Error(), 'message', {get() { throw 1 }}) }";
    assert_eq!(failure(hostile).code, Code::ProgramError);
    assert_eq!(failure("async () => ({get a() { throw new Error('in getter') }})").message, "in getter");
}

#[test]
fn an_unhandled_rejection_fails_the_run() {
    let lost = failure(
        "async () => {\n  [1, 2].forEach(async n => { throw new Error('lost ' + n) });\n  return 1;\n}",
    );
    assert_eq!((lost.code, &*lost.message, place(&lost).0), (Code::ProgramError, "lost 1", 2));
    assert!(hint(&lost).contains("forEach"));
    assert_eq!(
        failure("async () => new Promise(async () => { throw new Error('the cause') })").message,
        "the cause"
    );
}

#[test]
fn a_promise_that_never_settles_is_a_stall() {
    assert_eq!(
        failure("async () => { await sleep(1); await new Promise(() => {}) }").code,
        Code::ProgramStalled
    );
}

#[test]
fn a_missing_await_is_named() {
    let outcome = run("async () => {\n  scapi.request({});\n  scapi.request({});\n  return 1;\n}");
    let pending = outcome.failure();
    assert_eq!((pending.code, place(&pending), outcome.calls.len()), (Code::MissingAwait, (2, 9), 2));
    assert!(pending.message.contains("2 calls") && hint(&pending).contains("await"));
    let inside = failure("async () => ({list: [Promise.resolve(1)]})");
    assert_eq!((inside.code, &*inside.message), (Code::MissingAwait, "result.list[0] is a promise."));
}

#[test]
fn a_result_without_a_json_form_is_invalid() {
    let cycle = failure("async () => { const a = {}; a.b = {a}; return a }");
    assert!(cycle.code == Code::ResultInvalid && cycle.message.contains("result.b.a"), "{cycle}");
    assert_eq!(
        failure("async () => { let a = []; for (let n = 0; n < 1e5; n++) a = [a]; return a }").code,
        Code::ResultInvalid
    );
}

#[test]
fn an_oversized_result_comes_with_its_size_and_a_preview() {
    let limited = |limit| {
        Program::new("async () => Array(200).fill('éé')")
            .with(|program| program.run.max_result_bytes = limit)
            .run()
    };
    let whole = limited(1401);
    assert_eq!(whole.value().as_array().unwrap().len(), 200);
    let cut = limited(1400);
    assert!(cut.failure().code == Code::ResultTooLarge && cut.failure().message.contains("1401"));
    assert_eq!(cut.payload, scapi_protocol::preview(&whole.payload, 1400));
}

#[test]
fn a_stack_overflow_is_an_error_of_the_program() {
    let overflow = failure("async () => {\n  const deeper = n => deeper(n + 1) + 1;\n  return deeper(0);\n}");
    assert_eq!((overflow.code, place(&overflow).0), (Code::ProgramError, 2));
    assert!(hint(&overflow).contains("loop"));
}

#[test]
fn every_kind_of_memory_bomb_meets_the_limit() {
    let mut server = Server::start(Settings { max_memory_mib: 32, ..SETTINGS });
    for bomb in [
        "const kept = []; for (;;) kept.push({n: kept.length, list: [1, 2, 3]})",
        "const kept = []; for (;;) { await 0; kept.push(new Array(1e5).fill(1.5)) }",
        "try { return new Array(1e8).fill(0).length } catch { return 'caught' }",
        "return 'x'.repeat(5e8).toUpperCase().length",
        "const kept = []; for (;;) kept.push(new Uint8Array(1 << 20).fill(1))",
        "return new ArrayBuffer(33 << 20).byteLength",
        "new ArrayBuffer(0, {maxByteLength: 2 ** 31}).resize(2 ** 31)",
        "return Buffer.alloc(2 ** 30).length",
    ] {
        let outcome =
            server.spawn().run(&Program::new(&format!("async () => {{ {bomb} }}")), |_, _| Answer::Silence);
        let failure = outcome.result.expect_err(bomb);
        assert!(failure.code == Code::MemoryLimit && failure.message.contains("32 MiB"), "{bomb}: {failure}");
    }
    let garbage = "async () => { let sum = 0; for (let n = 0; n < 100; n++) sum += new Uint8Array(8 << 20).length; return sum }";
    assert_eq!(server.spawn().run(&Program::new(garbage), |_, _| Answer::Silence).value(), 800 << 20);
}

#[test]
fn an_abort_of_v8_is_relayed_as_a_signal() {
    let mut server = Server::start(Settings { max_memory_mib: 1024, ..SETTINGS });
    let mut worker = server.spawn();
    worker.start(&Program::new(r#"async () => "x".repeat(2 ** 28).split("").length"#));
    assert!(worker.receive().is_none());
    assert!(matches!(server.next_message().kind, Kind::Signalled(signal) if signal != libc::SIGKILL));
}

#[test]
fn what_other_runtimes_have_fails_with_a_way_out() {
    for (expression, code, advice) in [
        ("fetch('/')", Code::DirectNetworkDisabled, "scapi.request"),
        ("new WebSocket('/')", Code::DirectNetworkDisabled, "scapi.request"),
        ("require('fs')", Code::RuntimeRestricted, "no modules"),
        ("eval('imp' + 'ort(\"fs\")')", Code::RuntimeRestricted, "no modules"),
        ("eval('imp' + 'ort(\"ext:core/ops\")')", Code::RuntimeRestricted, "no modules"),
        ("process.env.HOME", Code::RuntimeRestricted, "input"),
        ("Deno.core", Code::RuntimeRestricted, "input"),
        ("new SharedArrayBuffer(1)", Code::RuntimeRestricted, "shared memory"),
        ("WebAssembly.Module", Code::RuntimeRestricted, "WebAssembly"),
        ("scpai.request({})", Code::ProgramError, "scapi, spec"),
    ] {
        let uncaught = failure(&format!("async () => {expression}"));
        assert!(uncaught.code == code && hint(&uncaught).contains(advice), "{expression}: {uncaught:?}");
        assert_eq!(place(&uncaught).0, 1, "{expression}");
        let caught = value(&format!(
            "async () => {{ try {{ await {expression} }} catch (e) {{ return [e.code, e.hint] }} }}"
        ));
        assert_eq!(caught, json!([code, uncaught.hint]));
    }
}

#[test]
fn the_globals_are_the_language_s_and_the_documented_ones() {
    let names = value(
        "async () => Object.getOwnPropertyNames(globalThis).filter(name => !/^[A-Z]/.test(name)).sort().join(' ')",
    );
    let expected = "atob auth btoa clearImmediate clearInterval clearTimeout codemode console crypto decodeURI \
        decodeURIComponent encodeURI encodeURIComponent escape eval fetch files globalThis input isFinite isNaN organizationId \
        parseFloat parseInt performance queueMicrotask scapi setExitCode setImmediate setInterval setTimeout siteId sleep spec \
        structuredClone undefined unescape";
    assert_eq!(names, expected);
    assert_eq!(
        value("async () => ['Atomics', 'Temporal', 'ShadowRealm'].filter(name => name in globalThis)"),
        json!([])
    );
}

#[test]
fn forks_of_one_server_draw_different_random_numbers() {
    let program =
        Program::new("[Math.random(), crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(2))]");
    for serves_many in [false, true] {
        let mut server = Server::start(Settings { serves_many, ..SETTINGS });
        let [first, second] = [(); 2].map(|()| server.spawn().run(&program, |_, _| Answer::Silence).value());
        (0..3).for_each(|source| assert_ne!(first[source], second[source]));
    }
}

#[test]
fn math_random_spreads_evenly_and_never_repeats() {
    // A tenth's count has a standard deviation of 42, so the margin is over seven of them.
    let source = "const drawn = Array.from({length: 20000}, Math.random);
        const tenths = Object.groupBy(drawn, number => Math.floor(number * 10));
        return [new Set(drawn).size, Object.keys(tenths).join(''), Object.values(tenths).every(it => Math.abs(it.length - 2000) < 300),
            drawn.some(number => number * 2 ** 53 % 2 === 1), Math.random.name, Object.keys(Math)];";
    assert_eq!(value(source), json!([20000, "0123456789", true, true, "random", []]));
}

#[test]
fn a_fork_sees_nothing_of_an_earlier_program() {
    let mut server = Server::start(SETTINGS);
    let mut run = |source| server.spawn().run(&Program::new(source), |_, _| Answer::Silence).value();
    let marked = "globalThis.mark = Object.prototype.mark = Object.values(spec.paths)[0].mark = 1; /secret/.test('secret')";
    assert_eq!(run(marked), true);
    assert_eq!(
        run("['mark' in globalThis, 'mark' in Object.values(spec.paths)[0], RegExp.lastMatch === 'secret']"),
        json!([false, false, false])
    );
}

/// V8 no longer knows one of `deno_core`'s flags and ignores those after it, which were to turn these on.
#[test]
fn using_declarations_and_half_floats_need_no_flag() {
    let source = "async () => { let closed = false;
        { using it = {[Symbol.dispose]() { closed = true }} }
        return [closed, new Float16Array([1.337])[0]] }";
    assert_eq!(value(source), json!([true, 1.3369140625]));
}

#[test]
fn intl_and_hot_code_work_under_confinement_with_and_without_the_jit() {
    let source = "async () => {
        let sum = 0;
        for (let n = 0; n < 3e6; n++) sum += n % 7;
        return [sum, /(a+)b/.exec('caab')[1], (1234.5).toLocaleString('de-DE', {style: 'currency', currency: 'EUR'}),
            new Date(0).toLocaleTimeString('en-GB', {timeZone: 'Asia/Tokyo'}), new Date(0).getTimezoneOffset(),
            Intl.DateTimeFormat().resolvedOptions().locale];
    }";
    for jitless in [false, true] {
        let outcome = Server::start(Settings { jitless, ..SETTINGS })
            .spawn()
            .run(&Program::new(source), |_, _| Answer::Silence);
        assert_eq!(outcome.value(), json!([8999994, "aa", "1.234,50\u{a0}€", "09:00:00", 0, "en-US"]));
    }
}

#[test]
fn common_slips_get_a_hint() {
    for (slip, advice) in [
        ("spec.apis()", "array"),
        ("scapi.get('/p')", "request("),
        ("auth.slas()", "SLAS client id"),
        ("({status: 200}).json()", "`data`"),
        ("{ for (const item of scapi.paginate({})); }", "for await"),
    ] {
        let slipped = failure(&format!("async () => {slip}"));
        assert!(slipped.hint.as_ref().is_some_and(|hint| hint.contains(advice)), "{slipped:?}");
    }
}
