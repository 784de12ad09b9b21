#include "jobs/sealer.hpp"

#include <memory>
#include <stdexcept>

#include <openssl/evp.h>

namespace semel::jobs {
namespace {

constexpr int kTagBytes = 16;

unsigned char* raw(char* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

/// Setting one up takes longer than a usual request does to encrypt.
EVP_CIPHER_CTX* cipher_context() {
  thread_local const auto context = [] {
    std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> made(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    EVP_CipherInit_ex2(made.get(), EVP_aes_256_gcm(), nullptr, nullptr, 1, nullptr);
    return made;
  }();
  return context.get();
}

/// Encrypts or decrypts in place. False if the tag is wrong.
bool apply_cipher(bool encrypt, const Secret& secret, const core::OperationId& id, const Bytes<16>& nonce,
                  std::string& text, Bytes<kTagBytes>& tag) {
  // Each job has a key of its own, since one key is safe for only 2^32 random nonces: two days of a busy gateway.
  core::Sha256 hash;
  hash.append(as_text(secret));
  hash.append(as_text(id));
  hash.append(as_text(nonce));
  core::Digest key = hash.finish();
  Bytes<12> iv{};

  EVP_CIPHER_CTX* context = cipher_context();
  int size = 0;
  return EVP_CipherInit_ex2(context, nullptr, raw(key.data()), raw(iv.data()), encrypt ? 1 : 0, nullptr) == 1 &&
         EVP_CipherUpdate(context, raw(text.data()), &size, raw(text.data()), static_cast<int>(text.size())) == 1 &&
         (encrypt || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kTagBytes, tag.data()) == 1) &&
         EVP_CipherFinal_ex(context, nullptr, &size) == 1 &&
         (!encrypt || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, kTagBytes, tag.data()) == 1);
}

}  // namespace

std::string Sealer::seal(const core::OperationId& id, const Bytes<16>& nonce, std::string plain) const {
  Bytes<kTagBytes> tag{};
  if (!apply_cipher(true, secrets_.at(0), id, nonce, plain, tag)) throw std::runtime_error("OpenSSL cannot encrypt");
  return std::move(plain.append(as_text(tag)));
}

std::optional<std::string> Sealer::open(const core::OperationId& id, const Bytes<16>& nonce,
                                        std::string_view sealed) const {
  if (sealed.size() < kTagBytes) return std::nullopt;
  Bytes<kTagBytes> tag = Unpacker(sealed.substr(sealed.size() - kTagBytes)).bytes<kTagBytes>();
  for (const Secret& secret : secrets_) {
    std::string text(sealed.substr(0, sealed.size() - kTagBytes));
    if (apply_cipher(false, secret, id, nonce, text, tag)) return text;
  }
  return std::nullopt;
}

}  // namespace semel::jobs
