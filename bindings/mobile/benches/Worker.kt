// Makes the Kotlin calls of ep-cli/benches/interfaces.rs, which describes its input.

import ep.sdk.Client
import ep.sdk.guard
import java.io.File
import kotlin.system.measureNanoTime
import kotlinx.coroutines.runBlocking

fun main() = Client().use { ep ->
    for (line in generateSequence(::readlnOrNull)) {
        val (calls, file) = line.split(" ", limit = 2)
        val args = File(file).readText()
        runBlocking { println(measureNanoTime { repeat(calls.toInt()) { ep.guard("payments.send", args) {} } } / 1e9) }
    }
}
