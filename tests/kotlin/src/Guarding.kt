// Tests the Kotlin client. Run by tests/bindings/test_kotlin.py.

import ep.sdk.*
import java.math.BigDecimal
import java.time.Instant
import java.time.temporal.ChronoUnit
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertTrue
import kotlin.test.fail
import kotlinx.coroutines.*

/**
 * Tests the Kotlin guard. The gate that the environment names must allow `pay`, and no other action.
 * Every coroutine shares one thread, so a call that blocked it would stop the others.
 */
fun main() = runBlocking {
    Client().use { ep ->
        outcomes(ep)
        cancellation(ep)
        types(ep)
    }
}

private suspend fun outcomes(ep: Client) {
    val call = CallOptions(callId = "c")
    var id = ""
    val hashed = ep.guard("pay", """{"n": 1.0, "a": 2}""", call, { id = it.id }) { it }
    assertEquals("""{"a":2,"n":1}""", hashed)
    assertEquals("already_done", assertFailsWith<EpException.AlreadyDone> { ep.guard("pay", hashed, call) {} }.code)
    assertTrue(verify(ep.getReceipt(id).json, pins = ep.getPins()).authorizes("pay", hashed))

    val run = ep.guard("pay", "1", onChange = { id = it.id }) { withContext(Dispatchers.Default) { current()!! } }
    assertEquals(listOf(id, id, null, null), listOf(run.requestId(), run.idempotencyKey(), run.lost(), current()))

    assertFailsWith<NotExecuted> { ep.guard("pay", "2") { throw NotExecuted() } }
    assertFailsWith<ArithmeticException> { ep.guard("pay", "2") { throw ArithmeticException() } }
    assertContains(assertFailsWith<EpException.Pending> { ep.guard("pay", "2") {} }.url.orEmpty(), "/signoff/")

    assertFailsWith<NotExecuted> { ep.guard("pay", "3") { ep.guard("pay", "4") { throw NotExecuted() } } }
    assertFailsWith<EpException.Pending> { ep.guard("pay", "3") {} }
    assertFailsWith<NestedRefusal> { ep.guard("pay", "4") { ep.guard("other", "{}") {} } }

    for (args in listOf("NaN", """{"a": 1, "a": 2}""", """"\ud800"""", "\"\uD800\"")) {
        assertFailsWith<EpException.InvalidInput>(args) { ep.guard("pay", args) {} }
    }
}

private suspend fun cancellation(ep: Client) = coroutineScope {
    lateinit var id: RequestId
    launch { ep.guard("pay", "5", onChange = { id = it.id; cancel() }) { fail("it ran") } }.join()
    assertEquals(Status.NOT_EXECUTED, ep.get(id).status)

    val started = CompletableDeferred<RequestId>()
    val running = launch { ep.guard("pay", "6") { started.complete(current()!!.requestId()); awaitCancellation() } }
    assertEquals(Status.RUNNING, ep.get(started.await()).status)
    assertEquals(null, current())
    running.cancelAndJoin()
    assertEquals(Status.UNKNOWN, ep.get(started.await()).status)

    val shown = CompletableDeferred<RequestId>()
    val waiting = launch { ep.guard("other", "{}", CallOptions(waitSeconds = 600u), { shown.complete(it.id) }) { fail("it ran") } }
    assertEquals(Status.PENDING, ep.get(shown.await()).status)
    waiting.cancelAndJoin()
    assertEquals(Status.PENDING, ep.get(shown.await()).status)

    // The test of the log shows that this makes no request.
    launch { cancel(); ep.guard("pay", "7") { fail("it ran") } }.join()
}

private suspend fun types(ep: Client) {
    val end = Instant.now().plusSeconds(3600).truncatedTo(ChronoUnit.MILLIS)
    val budget = BigDecimal("12345678901234567890.123456789012345678")
    val only = CommandScope.Only(Command(listOf("ls"), "/"))
    val accounts = mapOf("account" to listOf("1152921504606846977"))
    val bounds = Bounds(scope = listOf("pay"), budget = budget, currency = "USD", expiresAt = end, commands = only, oneOf = accounts)
    val limits = ep.delegate("helper", bounds).limits
    assertEquals(listOf(end, budget, only, accounts), listOf(limits.expiresAt, limits.money?.budget, limits.commands, limits.oneOf))

    assertContains(assertFailsWith<EpException.InvalidInput> { ep.get("no id") }.reason, "id")
    assertContains(assertFailsWith<EpException.InvalidInput> { ep.delegate("helper", bounds.copy(budget = -budget)) }.reason, "budget")
    assertContains(assertFailsWith<EpException.InvalidInput> { ep.issueCommit("transact", "a", context = """1, "b": 2""") }.reason, "context")
    assertEquals(403.toUShort(), assertFailsWith<EpException.Api> { ep.call("GetInbox") }.status)

    val issuer = generateKey()
    assertFalse(issuer.secretKey.text in issuer.toString())
    assertTrue(verify(issueReceipt("""{"order": 7}""", issuer.secretKey), key = issuer.publicKey).valid())
}
