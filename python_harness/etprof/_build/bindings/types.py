"""The types that may cross JNI, and how each language spells them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    java: str
    #: In the `native` declaration. It differs from `java` for text, which crosses as UTF-8.
    java_native: str
    descriptor: str
    jni: str
    #: What hand-written C++ sees.
    cpp: str
    #: The functions of jni/convert.h from `jni` to `cpp` and back, for text.
    to_cpp: str | None = None
    to_jni: str | None = None

    @property
    def is_text(self) -> bool:
        return self.to_cpp is not None


def _plain(java: str, descriptor: str, jni: str) -> Type:
    return Type(java, java, descriptor, jni, jni)


VOID = _plain("void", "V", "void")

TYPES = {
    "boolean": _plain("boolean", "Z", "jboolean"),
    "int": _plain("int", "I", "jint"),
    "long": _plain("long", "J", "jlong"),
    "double": _plain("double", "D", "jdouble"),
    "byte[]": _plain("byte[]", "[B", "jbyteArray"),
    "long[]": _plain("long[]", "[J", "jlongArray"),
    "object": _plain("Object", "Ljava/lang/Object;", "jobject"),
    "object[]": _plain("Object[]", "[Ljava/lang/Object;", "jobjectArray"),
    "string": Type("String", "byte[]", "[B", "jbyteArray", "std::string", "to_text", "from_text"),
    "string[]": Type(
        "String[]",
        "byte[][]",
        "[[B",
        "jobjectArray",
        "std::vector<std::string>",
        "to_texts",
        "from_texts",
    ),
}
