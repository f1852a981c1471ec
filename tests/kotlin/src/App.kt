// Tests the manual's approval app. Run by tests/bindings/test_kotlin.py.

import ep.sdk.EpException
import ep.sdk.PasskeyAssertion
import ep.sdk.Prompt
import java.security.KeyFactory
import java.security.MessageDigest
import java.security.Signature
import java.security.spec.PKCS8EncodedKeySpec
import java.util.Base64

/** Runs the manual's approval app with a software passkey. Prints the lines shown, then the result. */
suspend fun main(args: Array<String>) {
    val (gate, link, answer, origin, privateKey) = args

    fun passkey(rpId: String, prompt: Prompt): PasskeyAssertion {
        val challenge = Base64.getUrlEncoder().withoutPadding().encodeToString(prompt.challenge())
        val client = """{"type":"webauthn.get","challenge":"$challenge","origin":"$origin"}""".toByteArray()
        val data = sha256(rpId.toByteArray()) + byteArrayOf(5, 0, 0, 0, 0)
        val signer = Signature.getInstance("SHA256withECDSA")
        signer.initSign(KeyFactory.getInstance("EC").generatePrivate(PKCS8EncodedKeySpec(Base64.getDecoder().decode(privateKey))))
        signer.update(data + sha256(client))
        return PasskeyAssertion(prompt.credentialIds().single(), data, client, signer.sign())
    }

    try {
        val confirm = { lines: List<ep.sdk.Line> -> lines.forEach { println("${it.label}: ${it.value}") }.let { answer == "yes" } }
        println(sign(gate, link, "dana", confirm, ::passkey).name.lowercase())
    } catch (error: EpException) {
        println(error)
    }
}

private fun sha256(bytes: ByteArray) = MessageDigest.getInstance("SHA-256").digest(bytes)
