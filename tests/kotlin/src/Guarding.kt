// Tests the Kotlin client. Run by tests/bindings/test_kotlin.py.

import ep.sdk.CallOptions
import ep.sdk.Client
import ep.sdk.EpException
import ep.sdk.NestedRefusal
import ep.sdk.NotExecuted
import ep.sdk.current
import ep.sdk.generateKey
import ep.sdk.guard
import ep.sdk.issueReceipt
import ep.sdk.verify
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertTrue

/** Tests the Kotlin guard. The gate that the environment names must allow `pay`, and no other action. */
fun main() = Client().use { ep ->
    val call = CallOptions(callId = "c")
    var id = ""
    val hashed = ep.guard("pay", """{"n": 1.0, "a": 2}""", call, { id = parse(it)["id"].asString }) { it }
    assertEquals("""{"a":2,"n":1}""", hashed)
    assertEquals("already_done", assertFailsWith<EpException.AlreadyDone> { ep.guard("pay", hashed, call) {} }.code)
    assertTrue(verify(ep.getReceipt("""{"id": "$id"}"""), pins = ep.getPins()).authorizes("pay", hashed))

    val run = ep.guard("pay", "1", onChange = { id = parse(it)["id"].asString }) { current()!! }
    assertEquals(listOf(id, id, null, null), listOf(run.requestId(), run.idempotencyKey(), run.lost(), current()))

    assertFailsWith<NotExecuted> { ep.guard("pay", "2") { throw NotExecuted() } }
    assertFailsWith<ArithmeticException> { ep.guard("pay", "2") { throw ArithmeticException() } }
    assertContains(assertFailsWith<EpException.Pending> { ep.guard("pay", "2") {} }.url.orEmpty(), "/signoff/")

    assertFailsWith<NotExecuted> { ep.guard("pay", "3") { ep.guard("pay", "4") { throw NotExecuted() } } }
    assertFailsWith<EpException.Pending> { ep.guard("pay", "3") {} }
    assertFailsWith<NestedRefusal> { ep.guard("pay", "4") { ep.guard("other", "{}") {} } }
    assertFailsWith<InterruptedException> { ep.guard("pay", "5", onChange = { Thread.currentThread().interrupt() }) {} }

    val patient = CallOptions(waitSeconds = 600u)
    assertFailsWith<InterruptedException> { ep.guard("other", "{}", patient, { Thread.currentThread().interrupt() }) {} }

    for (args in listOf("NaN", """{"a": 1, "a": 2}""", """"\ud800"""", "\"\uD800\"")) {
        assertFailsWith<EpException.InvalidInput>(args) { ep.guard("pay", args) {} }
    }
    assertEquals(403.toUShort(), assertFailsWith<EpException.Api> { ep.getInbox() }.status)

    val issuer = parse(generateKey())
    val receipt = issueReceipt("""{"payload": {"order": 7}, "secret_key": ${issuer["secret_key"]}}""")
    assertTrue(verify(receipt, key = issuer["public_key"].asString).valid())
}
