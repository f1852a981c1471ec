// The scenario of tests/bindings/test_scenario.py. Its argument is the issuer's secret key.

import ep.sdk.*
import java.math.BigDecimal
import java.time.Duration
import kotlin.test.assertFailsWith

suspend fun main(args: Array<String>) = Client(agent = "buyer").use { buyer ->
    Client(agent = "shop").use { shop ->
        allowed(buyer)
        signed(buyer)
        delegation(buyer)
        commit(buyer, shop)
        handshake(buyer, shop, Secret(args.single()))
        registry(buyer)
    }
}

private fun say(vararg words: Any?) = println(words.joinToString(" ") { if (it is Enum<*>) it.name.lowercase() else "$it" })

private suspend fun allowed(ep: Client) {
    val order = """{"order": "o_1", "weight": 2.5}"""
    val id = ep.guard("orders.ship", order) { current()!!.requestId() }
    val receipt = ep.getReceipt(id)
    val payload = receipt.unverifiedContent?.payload
    say("receipt:", payload?.claim?.actionType, payload?.claim?.outcome, payload?.receiptId == id)
    val report = verify(receipt.json, pins = ep.getPins())
    say("authorizes:", report.authorizes("orders.ship", order), report.authorizes("orders.ship", """{"order": "o_2"}"""))

    val ran = ep.getAttestation(id).unverifiedContent?.executedAction
    say("attested:", ran?.actionType, ep.getHistory(id).first().unverifiedContent?.kind)
}

private suspend fun signed(ep: Client) {
    var runs = 0
    suspend fun close(seconds: UInt) =
        ep.guard("accounts.close", """{"account": "a_1"}""", CallOptions(callId = "close-1", waitSeconds = seconds)) {
            runs += 1
            current()!!.requestId()
        }

    val held = assertFailsWith<EpException.Pending> { close(0u) }
    say("held:", ep.get(held.requestId!!).status)
    say("sign", held.url)
    val id = close(60u)
    say("signed:", ep.getReceipt(id).unverifiedContent?.contexts?.first()?.approver, ep.get(id).status)
    say("again:", assertFailsWith<EpException.AlreadyDone> { close(0u) }.code, runs)
}

private suspend fun delegation(ep: Client) {
    val id = ep.delegate("helper", Bounds(scope = listOf("payments.refund"), budget = BigDecimal(30), currency = "USD")).id
    Client(agent = "helper", delegation = id).use { helper ->
        for (amount in listOf(12.5, 20.0)) {
            try {
                say("refund:", helper.guard("payments.refund", """{"amount": $amount, "currency": "USD"}""") { "refunded" })
            } catch (held: EpException.Pending) {
                say("refund:", held.code)
            }
        }
    }
    val view = ep.getDelegation(id)
    say("delegation:", view.status, view.used, view.budgetLeft)
}

private suspend fun commit(buyer: Client, shop: Client) {
    val commit = buyer.issueCommit("transact", "buyer", counterpartyEntityId = "shop", maxValueUsd = BigDecimal("49.90")).commit
    val sale = """{"entity_id": "buyer", "counterparty_entity_id": "shop", "amount": 49.9, "currency": "USD"}"""
    val isAuthorized = verify(commit.json, pins = shop.getPins()).authorizes("transact", sale)
    say("commit:", commit.decision, isAuthorized, Duration.between(commit.createdAt, commit.expiresAt).seconds)
    repeat(2) {
        val verdict = shop.verifyCommit(commit.commitId, actionType = "transact", valueUsd = BigDecimal("49.90"), spend = true)
        say("spend:", verdict.valid)
    }
}

private suspend fun handshake(buyer: Client, shop: Client, issuer: Secret) {
    val payment = """{"to": "shop", "amount": 900}"""
    val opened = buyer.openHandshake(
        mode = HandshakeMode.MUTUAL,
        policyId = "screened",
        parties = listOf(Party("buyer", Role.INITIATOR), Party("shop", Role.RESPONDER)),
        actionType = "payments.send",
        payload = payment,
    )
    val id = opened.handshakeId
    buyer.present(handshakeId = id, partyRole = Role.INITIATOR, presentationType = PresentationType.SELF_ASSERTED, claims = "{}")

    val claims = """{"sanctions_screened": true}"""
    val proof = attestClaims(
        bindingHash = opened.binding!!.bindingHash,
        partyRole = Role.RESPONDER,
        entityRef = "shop",
        claims = claims,
        secretKey = issuer,
    )
    shop.present(
        handshakeId = id,
        partyRole = Role.RESPONDER,
        presentationType = PresentationType.ATTESTATION,
        claims = claims,
        issuerRef = "screening",
        issuerProof = proof,
    )
    val outcome = buyer.verifyHandshake(id).outcome
    buyer.guard("payments.send", payment, CallOptions(handshake = id)) {}
    say("handshake:", outcome, buyer.getHandshake(id).status)
}

private suspend fun registry(ep: Client) {
    ep.registerEntity(entityId = "books", displayName = "Books", entityType = EntityType.MERCHANT, description = "A bookshop")
    ep.submitReceipt("books", "order-1", TransactionType.PURCHASE, agentBehavior = Behavior.COMPLETED)
    val profile = ep.getProfile("books")
    say("registry:", profile.displayName, profile.entityType, profile.receiptCount, ep.evaluate("books").decision)
}
