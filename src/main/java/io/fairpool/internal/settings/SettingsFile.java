package io.fairpool.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;

/** Reads a properties file in UTF-8. */
public final class SettingsFile {
    private SettingsFile() {}

    public static Properties read(Path file) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(Limits.FILE_BYTES + 1);
        }
        if (bytes.length > Limits.FILE_BYTES) {
            throw new IOException(
                    file + " is larger than " + Limits.FILE_BYTES + " bytes, the limit for a settings file");
        }
        String text;
        try {
            text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw new IOException(notUtf8(file), e);
        }
        if (text.indexOf('\0') >= 0) {
            // UTF-16 with no byte-order mark decodes without an error.
            throw new IOException(notUtf8(file));
        }
        Properties properties = new Properties();
        try {
            // Concatenated files have byte-order marks in the middle, and pasted lines start with no-break spaces.
            properties.load(new StringReader(text.replaceAll("(?m)^[\\x{FEFF}\\h]+", "")));
        } catch (IllegalArgumentException e) {
            throw new IOException(
                    file + " has a backslash and a u that is no Unicode escape: write each backslash twice", e);
        }
        return properties;
    }

    private static String notUtf8(Path file) {
        return file + " is not in UTF-8 (it may be UTF-16 or a Windows code page): save it as UTF-8";
    }
}
