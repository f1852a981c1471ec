// Verifies the conformance vectors from Kotlin. Run by tests/bindings/test_agreement.py.

import com.google.gson.Gson
import com.google.gson.JsonObject
import com.google.gson.JsonParser
import ep.sdk.Action
import ep.sdk.Demands
import ep.sdk.EpException
import ep.sdk.digestAction
import ep.sdk.verify

/** Prints a verdict for each case on stdin, and the digest of an action with edge-case arguments. */
fun main() {
    val rows = JsonParser.parseReader(System.`in`.reader()).asJsonArray.map { row(it.asJsonObject) }
    val args = "{\"\uD800\uDC00\": ${1e-7}, \"\uFFFF\": ${1L shl 60}, \"\uD83D\uDE00\": []}"
    val digest = digestAction(Action(name = "pay", args = args))
    println(Gson().toJson(mapOf("rows" to rows, "digest" to digest)))
}

private fun parse(text: String): JsonObject = JsonParser.parseString(text).asJsonObject

private fun row(case: JsonObject): Map<String, Any?> = try {
    val report = verify(case["evidence"].asString, pins = case["pins"].asString, at = case["at"].asString, expect = case["expect"]?.asString)
    val checks = parse(report.json())["checks"].asJsonArray.map { it.asJsonObject }
    val authorizes = case["question"]?.asJsonObject?.let {
        val demands = Demands(approvals = it["approvals"]?.asInt?.toUInt() ?: 0u, audience = it["audience"]?.asString)
        report.authorizes(it["action"].asString, it["args"].asString, demands)
    }
    val failed = checks.filter { it.has("problem") && !it.has("advisory") }.map { it["name"].asString }
    mapOf("valid" to report.valid(), "failed" to failed, "authorizes" to authorizes)
} catch (_: EpException.InvalidInput) {
    mapOf("valid" to false, "error" to true)
}
