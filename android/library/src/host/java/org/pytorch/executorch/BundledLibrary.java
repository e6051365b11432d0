package org.pytorch.executorch;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.LinkedHashSet;
import java.util.Set;

/** Loads the native library from the class path, so that a desktop JVM needs no other flag. */
final class BundledLibrary {
  private static final String FOLDER = "/etprof-native/";
  private static final String LIBRARY = "libetprof.so";

  private BundledLibrary() {}

  /** Returns false if the class path has no library. */
  static boolean load() {
    URL url = BundledLibrary.class.getResource(FOLDER + LIBRARY);
    if (url == null) {
      return false;
    }
    try {
      if (url.getProtocol().equals("file")) {
        System.load(new File(url.toURI()).getPath());
      } else {
        unpackAndLoad();
      }
      return true;
    } catch (IOException | URISyntaxException e) {
      throw new UnsatisfiedLinkError(
          "cannot unpack " + url + ": " + e + ". Check that java.io.tmpdir is writable.");
    }
  }

  private static void unpackAndLoad() throws IOException {
    Set<String> names = fileNames();
    File parent = Files.createTempDirectory("etprof-native").toFile();
    // ExecuTorch's libraries also search ../lib, which must not be a folder that anyone can write.
    File folder = new File(parent, "lib");
    try {
      Files.createDirectory(folder.toPath());
      for (String name : names) {
        try (InputStream in = open(name)) {
          Files.copy(in, new File(folder, name).toPath());
        }
      }
      System.load(new File(folder, LIBRARY).getAbsolutePath());
    } finally {
      // A loaded library outlives its file, so even a killed process leaves nothing behind.
      for (String name : names) {
        new File(folder, name).delete();
      }
      folder.delete();
      parent.delete();
    }
  }

  /** The library, and those beside it that it needs. */
  private static Set<String> fileNames() throws IOException {
    Set<String> names = new LinkedHashSet<>();
    names.add(LIBRARY);
    try (BufferedReader list =
        new BufferedReader(new InputStreamReader(open("files.txt"), StandardCharsets.UTF_8))) {
      for (String name = list.readLine(); name != null; name = list.readLine()) {
        if (!name.isEmpty()) {
          names.add(name);
        }
      }
    }
    return names;
  }

  private static InputStream open(String name) throws IOException {
    InputStream in = BundledLibrary.class.getResourceAsStream(FOLDER + name);
    if (in == null) {
      throw new FileNotFoundException(FOLDER + name);
    }
    return in;
  }
}
