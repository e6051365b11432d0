import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * The tests call some methods that are newer than Android 10. This sends each such call to the
 * method of the same name in {@code standin.NewerJava}. The AARs' classes never pass through it.
 *
 * <p>Arguments: the class file of NewerJava, and the folder of test classes to change in place.
 */
final class RedirectNewCalls {
  private RedirectNewCalls() {}

  public static void main(String[] arguments) throws IOException {
    Set<String> standIns = new HashSet<>();
    new ClassReader(Files.readAllBytes(Path.of(arguments[0])))
        .accept(
            new ClassVisitor(Opcodes.ASM9) {
              @Override
              public MethodVisitor visitMethod(
                  int access, String name, String type, String signature, String[] thrown) {
                if ((access & Opcodes.ACC_STATIC) != 0) {
                  standIns.add(name + type);
                }
                return null;
              }
            },
            0);
    List<Path> files;
    try (Stream<Path> all = Files.walk(Path.of(arguments[1]))) {
      files = all.filter(file -> file.toString().endsWith(".class")).toList();
    }
    for (Path file : files) {
      ClassWriter writer = new ClassWriter(0);
      new ClassReader(Files.readAllBytes(file)).accept(new Redirector(writer, standIns), 0);
      Files.write(file, writer.toByteArray());
    }
  }

  private static final class Redirector extends ClassVisitor {
    private final Set<String> standIns;

    Redirector(ClassWriter writer, Set<String> standIns) {
      super(Opcodes.ASM9, writer);
      this.standIns = standIns;
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String name, String type, String signature, String[] thrown) {
      return new MethodVisitor(api, super.visitMethod(access, name, type, signature, thrown)) {
        @Override
        public void visitMethodInsn(
            int opcode, String owner, String called, String calledType, boolean isInterface) {
          // A stand-in takes the receiver as its first parameter.
          String base = owner.endsWith("InputStream") ? "java/io/InputStream" : owner;
          String receiver = opcode == Opcodes.INVOKESTATIC ? "" : "L" + base + ";";
          String asStatic = "(" + receiver + calledType.substring(1);
          if (owner.startsWith("java/") && standIns.contains(called + asStatic)) {
            super.visitMethodInsn(
                Opcodes.INVOKESTATIC, "standin/NewerJava", called, asStatic, false);
          } else {
            super.visitMethodInsn(opcode, owner, called, calledType, isInterface);
          }
        }
      };
    }
  }
}
